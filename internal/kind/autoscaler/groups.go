package autoscaler

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
)

// bounds is what is known of a group's size.
type bounds struct {
	name     string
	min, max int // or Unknown
	// fixed is set for a group that the autoscaler does not manage.
	fixed bool
}

// bounds gathers the groups' limits from Azure, the status and the --nodes flags, the surest first.
func (t Target) bounds(status Status) (all []bounds) {
	if t.OnAKS() {
		return lists.Map(t.Body.At("status", "pools").Items(), func(pool tree.Value) bounds {
			return bounds{
				name: pool.At("name").Text(), min: size(pool.At("minCount").Text()), max: size(pool.At("maxCount").Text()),
				fixed: pool.At("enableAutoScaling") != "true",
			}
		})
	}
	for _, group := range status.Groups {
		all = append(all, bounds{name: group.Name, min: group.Min, max: group.Max})
	}
	for _, occurrence := range (tree.Flag{Name: "nodes"}).Occurrences(t.Deployment.Words) {
		value, _ := lastValue([][]string{occurrence})
		if parts := strings.SplitN(visible.Flag("nodes", value), ":", 3); len(parts) == 3 {
			all = append(all, bounds{name: parts[2], min: size(parts[0]), max: size(parts[1])})
		}
	}
	return all
}

// size is Unknown for what is not a number, such as a variable.
func size(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return Unknown
	}
	return n
}

// boundsOf finds a group by its marker. The autoscaler uses the cloud's name, which often only contains that.
func boundsOf(all []bounds, group string) (bounds, bool) {
	var containing []bounds
	for _, b := range all {
		if b.name == group || strings.HasSuffix(b.name, "/"+group) || strings.HasPrefix(b.name, group+".") {
			return b, true
		}
		if strings.Contains(b.name, "-"+group+"-") && !slices.ContainsFunc(containing, func(c bounds) bool { return c.name == b.name }) {
			containing = append(containing, b)
		}
	}
	if len(containing) == 1 {
		return containing[0], true
	}
	return bounds{}, false
}

// Unknown stands for a number of nodes that cannot be told.
const Unknown = -1

// NodeGroup is a group as Berth sees it without the autoscaler's status. Each number may be Unknown.
type NodeGroup struct {
	Name           string
	Min, Size, Max int
}

// AtMaximum reports whether the group is known to have no room to grow.
func (g NodeGroup) AtMaximum() bool { return g.Max != Unknown && g.Size >= g.Max }

// NodeGroups lists those that the nodes' markers and the --nodes flags, or Azure, tell of.
func (t Target) NodeGroups(cluster *snapshot.Snapshot) []NodeGroup {
	all, groups := t.bounds(Status{}), map[string]NodeGroup{}
	empty := 0
	for _, node := range cluster.Nodes {
		if node.Pool != "" {
			continue
		}
		marker := cluster.GroupOf(node)
		b, bounded := boundsOf(all, marker)
		if !bounded || marker == "" {
			// It could belong to any group that seems to have no nodes.
			b, empty = bounds{name: marker, min: Unknown, max: Unknown}, Unknown
		}
		if marker != "" && !b.fixed {
			groups[b.name] = NodeGroup{Name: b.name, Min: b.min, Size: groups[b.name].Size + 1, Max: b.max}
		}
	}
	for _, b := range all {
		if _, seen := groups[b.name]; !seen && !b.fixed {
			groups[b.name] = NodeGroup{Name: b.name, Min: b.min, Size: empty, Max: b.max}
		}
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b NodeGroup) int { return cmp.Compare(a.Name, b.Name) })
}

// WhereToRaise says where a group's maximum is set. No profile sets it.
func (t Target) WhereToRaise(group string) string {
	switch {
	case t.OnAKS():
		return "Raise the maximum with `az aks nodepool update --update-cluster-autoscaler --max-count`."
	case slices.ContainsFunc(t.bounds(Status{}), func(b bounds) bool { return b.name == group }):
		return "Raise the maximum in the --nodes flag of " + t.Ref.String() + "."
	}
	switch t.flag("cloud-provider", Count, "") {
	case "aws":
		return "Raise the maximum size of its EKS node group or Auto Scaling group."
	case "clusterapi":
		return "Raise the annotation cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size on its MachineDeployment."
	default:
		return "Raise the group's maximum size at your cloud provider."
	}
}
