package plan

import (
	"fmt"
	"strings"

	"github.com/berth-dev/berth/internal/words"
)

func (i Impact) summarize(fields int) string {
	var clauses []string
	add := func(n int, format string, args ...any) {
		if n > 0 {
			clauses = append(clauses, fmt.Sprintf(format, args...))
		}
	}
	for _, pool := range i.Pools {
		if pool.Deleted {
			add(1, "deletes the pool %s", pool.Name)
		}
	}
	total, pace := i.pace()
	switch sure, maybe := len(i.NodesReplaced), len(i.NodesMaybeReplaced); {
	case sure+maybe == 0 && len(i.Layouts) > 0 && len(i.podClauses()) == 0:
		add(1, "changes %s and restarts no pods", words.Count(fields, "field"))
	case sure+maybe == 0 && len(i.Layouts) > 0:
	case sure+maybe == 0 && (i.ScaleDown != nil || len(i.Runtimes)+len(i.NodesReleased)+len(i.NodesHeld) > 0):
		add(1, "changes %s", words.Count(fields, "field"))
	case sure+maybe == 0:
		add(1, "changes %s and replaces no nodes", words.Count(fields, "field"))
	case sure == 0:
		add(1, "may replace up to %d of %s%s", maybe, words.Count(total, "node"), pace)
	default:
		add(1, "replaces %d of %s%s", sure, words.Count(total, "node"), pace)
		add(maybe, "%d more may be replaced", maybe)
	}
	add(len(i.podClauses()), "%s", words.And(i.podClauses()))
	add(len(i.VolumesDeleted), "%s will be deleted with %s data", words.Count(len(i.VolumesDeleted), "volume"), words.Pick(len(i.VolumesDeleted), "its", "their"))
	clauses = append(clauses, runtimeClauses(i.Runtimes)...)
	if i.ScaleDown != nil {
		clauses = append(clauses, i.ScaleDown.summarize())
	}
	add(len(i.NodesReleased), "lets %s be replaced", words.Count(len(i.NodesReleased), "waiting node"))
	add(len(i.NodesHeld), "holds %s back", words.Count(len(i.NodesHeld), "drifted node"))
	add(len(i.PodsStranded), "%s will have nowhere to run", words.Count(len(i.PodsStranded), "pod"))
	add(len(i.PodsUnknown), "whether %s will find a place is unknown", words.Count(len(i.PodsUnknown), "pod"))
	add(len(i.PodsLost), "%s without a controller will be lost", words.Count(len(i.PodsLost), "pod"))
	add(len(i.NodesSpared), "%s will stay after all", words.Count(len(i.NodesSpared), "drifted node"))
	return words.Sentence(strings.Join(clauses, "; "))
}

func (i Impact) podClauses() (clauses []string) {
	add := func(verb string, pods []string) {
		if len(pods) > 0 {
			clauses = append(clauses, verb+" "+words.Count(len(pods), "pod"))
		}
	}
	add("creates", i.PodsCreated)
	add("recreates", i.PodsRecreated)
	add("deletes", i.PodsDeleted)
	return clauses
}

// pace counts the nodes of the pools that roll, and says how fast they go.
func (i Impact) pace() (total int, pace string) {
	var atOnce, replaced int
	for _, pool := range i.Pools {
		if pool.Replaced == 0 {
			continue
		}
		total, replaced = total+pool.Nodes, replaced+pool.Replaced
		if pool.AtOnce == Unlimited {
			atOnce += pool.Replaced
		} else {
			atOnce += min(int(pool.AtOnce), pool.Replaced)
		}
	}
	switch {
	case atOnce == 0:
		return total, ", none while the budget is zero"
	case atOnce < replaced:
		return total, fmt.Sprintf(", at most %d at a time", atOnce)
	case replaced > 1:
		return total, ", possibly all at once"
	default:
		return total, ""
	}
}
