package autoscaler

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// The autoscaler applies minimums when it removes nodes, not when it picks candidates. So they change reasons, and no verdict.

// groupMinimums finds the groups that have more candidates than they can spare.
func (j judge) groupMinimums(verdicts []plan.NodeVerdict) (limits []plan.RemovalLimit) {
	sizes, candidates := map[string]int{}, map[string][]*plan.NodeVerdict{}
	for i, v := range verdicts {
		if v.After != plan.Outside && !beingRemoved(j.cluster.Nodes[i]) {
			sizes[v.Group]++
		}
		if v.After == plan.Candidate {
			candidates[v.Group] = append(candidates[v.Group], &verdicts[i])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		group, bounded := boundsOf(j.bounds, name)
		if spare := max(0, sizes[name]-group.min); bounded && spare < len(candidates[name]) {
			limits = append(limits, limit(candidates[name], " in "+name, spare, fmt.Sprintf("the group's minimum is %d", group.min)))
		}
	}
	return limits
}

// totals are the flags that bound the whole cluster, as MIN:MAX.
var totals = []struct {
	flag, unit string
	resource   corev1.ResourceName
	one        int64 // the unit, as snapshots count
}{
	{"cores-total", "cores", corev1.ResourceCPU, 1000},
	{"memory-total", "GiB", corev1.ResourceMemory, 1 << 30},
}

// totalMinimums counts every node, as the autoscaler does, whether it is autoscaled or not.
func (t Target) totalMinimums(cluster *snapshot.Snapshot, verdicts []plan.NodeVerdict) (limits []plan.RemovalLimit) {
	for _, total := range totals {
		text, _, _ := strings.Cut(t.flag(total.flag, Count, ""), ":")
		least, err := strconv.ParseInt(text, 10, 32)
		if err != nil || least <= 0 {
			continue
		}
		var (
			have       int64
			sizes      []int64
			candidates []*plan.NodeVerdict
		)
		for i, node := range cluster.Nodes {
			size := cmp.Or(node.Capacity[total.resource], node.Allocatable[total.resource])
			if !beingRemoved(node) && !node.Launching {
				have += size
			}
			if verdicts[i].After == plan.Candidate {
				sizes, candidates = append(sizes, size), append(candidates, &verdicts[i])
			}
		}
		if most := howManyFit(sizes, have-least*total.one); most < len(candidates) {
			limits = append(limits, limit(candidates, "", most,
				fmt.Sprintf("--%s keeps at least %d %s, and the cluster has %.6g", total.flag, least, total.unit, float64(have)/float64(total.one))))
		}
	}
	return limits
}

// howManyFit takes the smallest first, which gives the most.
func howManyFit(sizes []int64, room int64) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		room -= size
		if room < 0 {
			return i
		}
	}
	return len(sizes)
}

// limit adds a minimum to the reasons of the candidates that it holds back.
func limit(candidates []*plan.NodeVerdict, where string, most int, why string) plan.RemovalLimit {
	clause := fmt.Sprintf("at most %d of these can go: %s", most, why)
	if most == 0 {
		clause = words.Pick(len(candidates), "it cannot go: ", "none of these can go: ") + why
	}
	l := plan.RemovalLimit{Most: most, Reason: words.Count(len(candidates), "node") + where + " " +
		words.Pick(len(candidates), "is a candidate", "are candidates") + ", but " + clause + "."}
	for _, v := range candidates {
		v.Reason += " " + l.Reason
		l.Nodes = append(l.Nodes, v.Name)
	}
	return l
}
