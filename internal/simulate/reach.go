package simulate

import (
	"slices"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Reach is where a pod is allowed, room and other pods aside.
type Reach struct {
	Nodes []*snapshot.Node
	// Tainted counts the further nodes that it selects, and whose taints it does not tolerate.
	Tainted int
	// Pools can launch a node for it. Of MaybePools only the cloud can tell.
	Pools, MaybePools []string
}

// Reacher returns what works out a pod's Reach. It is cheap to ask many times.
func Reacher(cluster *snapshot.Snapshot) func(*snapshot.Shape) Reach {
	s := &simulation{cluster: cluster, census: &census{}, demands: map[demandKey]*demand{}, launchers: newLaunchers(cluster)}
	return func(shape *snapshot.Shape) (reach Reach) {
		d := s.demand(&snapshot.Pod{Shape: shape})
		for _, node := range cluster.Nodes {
			switch _, untolerated := d.Untolerated(node.Taints); {
			case node.Launching || !satisfiesAny(node.Labels, d.terms):
			case untolerated:
				reach.Tainted++
			default:
				reach.Nodes = append(reach.Nodes, node)
			}
		}
		for _, l := range s.launchers {
			if options := d.offer(l).options; slices.ContainsFunc(options, option.sure) {
				reach.Pools = append(reach.Pools, l.pool.Name)
			} else if slices.ContainsFunc(options, option.possible) {
				reach.MaybePools = append(reach.MaybePools, l.pool.Name)
			}
		}
		slices.Sort(reach.Pools)
		slices.Sort(reach.MaybePools)
		return reach
	}
}

func (o option) possible() bool { return !o.allSeen || len(o.models) > 0 }

func (o option) sure() bool { return o.doubt == "" && len(o.models) > 0 }
