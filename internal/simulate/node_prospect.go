package simulate

import (
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// NodeProspect is what the nodes that meet a Pending pod's selectors, tolerations and volumes can do for it. It is zero if there are none.
type NodeProspect struct {
	// Outlook is RuledOut or Uncertain. Why and Fix are sentences.
	Outlook  Outlook
	Why, Fix string
}

// NodeProspects judges the nodes that exist as kube-scheduler would, for each of some Pending pods.
func NodeProspects(cluster *snapshot.Snapshot, pods []*snapshot.Pod) []NodeProspect {
	if len(pods) == 0 {
		return nil
	}
	s := newSimulation(cluster, true)
	s.scheduler = true
	return lists.Map(pods, func(pod *snapshot.Pod) NodeProspect { return s.nodeProspect(s.demand(pod.Shape, pod.AllClaims())) })
}

var ruleNames = map[ruleKind]string{spreading: "its spread", near: "its affinity", apart: "its anti-affinity", shunned: "the other pods' anti-affinity"}

func (s *simulation) nodeProspect(d *demand) NodeProspect {
	suited := s.suited(d)
	if len(suited) == 0 {
		return NodeProspect{}
	}
	g, open := s.gate(s.required(d)), 0
	var fixes []string
	for _, h := range suited {
		switch refuser := g.refuser(h); {
		case refuser != nil:
			fixes = append(fixes, "relax "+ruleNames[refuser.kind])
		case !h.portsFree(d):
			fixes = append(fixes, "give it other host ports")
		case !h.free.holds(&d.requests):
			fixes = append(fixes, "make room on one", "request less")
		case !s.attaches(h, d):
			fixes = append(fixes, "move a pod with volumes off one")
		default:
			open++
		}
	}
	if open > 0 {
		return NodeProspect{
			Outlook: Uncertain, Why: fmt.Sprintf("%s %s to have a place for it.", words.Count(open, "node"), words.Pick(open, "seems", "seem")),
			Fix: "If it stays Pending, read the scheduler's message.",
		}
	}
	fixes = slices.Insert(lists.Distinct(fixes), 0, "Add a node like those")
	return NodeProspect{Outlook: RuledOut, Why: s.whyNoNode(d, suited) + ".", Fix: words.Or(fixes) + "."}
}
