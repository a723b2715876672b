package whatif

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// These are for a pod without a controller.
const bareReason, bareAdvice = "It has no controller, so nothing recreates it.", "Run it under a Deployment or a Job."

// blockerList has one entry for each subject and fix, however many nodes that is on.
type blockerList struct {
	all   []plan.DrainBlocker
	index map[plan.DrainBlocker]int // without Why and Nodes
	last  []*snapshot.Node
}

func (l *blockerList) add(node *snapshot.Node, b plan.DrainBlocker) {
	key := plan.DrainBlocker{Sort: b.Sort, Subject: b.Subject, Fix: b.Fix}
	i, listed := l.index[key]
	if !listed {
		i, l.index[key] = len(l.all), len(l.all)
		l.all, l.last = append(l.all, b), append(l.last, nil)
	}
	if l.last[i] != node {
		l.all[i].Nodes, l.last[i] = l.all[i].Nodes+1, node
	}
}

// blockers lists what holds up the nodes that are drained or replaced, and what is lost with any that goes.
func (s *Situation) blockers(now time.Time) []plan.DrainBlocker {
	l, batches := &blockerList{index: map[plan.DrainBlocker]int{}}, s.batches(now)
	for _, node := range s.drifted {
		if batches[node.Pool].atOnce == 0 {
			l.add(node, plan.DrainBlocker{
				Sort: plan.Blocks, Subject: "pool " + node.Pool, Why: "Its budget for drifted nodes is zero.", Fix: "Raise the budget, or release the hold or the freeze.",
			})
		}
		if node.DoNotDisrupt {
			l.add(node, plan.DrainBlocker{Sort: plan.Blocks, Subject: "node " + node.Name, Why: "It has the do-not-disrupt annotation.", Fix: "Remove the annotation."})
		}
		s.addHolds(l, node, node.Claim.GracePeriod, func(pod *snapshot.Pod) simulate.Hold { return simulate.HoldOf(s.after, pod, now) })
	}
	for _, node := range slices.Concat(s.events.Drained, s.events.Swapped) {
		s.addHolds(l, node, nil, func(pod *snapshot.Pod) simulate.Hold {
			if pod.Owner.Kind == snapshot.DaemonSetKind { // kubectl leaves these alone, and evicts those of other projects.
				return simulate.Hold{}
			}
			return simulate.BudgetHoldOf(s.after, pod)
		})
	}
	s.addLocalData(l)
	slices.SortStableFunc(l.all, func(a, b plan.DrainBlocker) int {
		return cmp.Or(cmp.Compare(slices.Index(plan.BlockerSorts, a.Sort), slices.Index(plan.BlockerSorts, b.Sort)), cmp.Compare(a.Subject, b.Subject))
	})
	return l.all
}

// addHolds takes a grace period that ends every hold, or nil.
func (s *Situation) addHolds(l *blockerList, node *snapshot.Node, grace *time.Duration, holdOf func(*snapshot.Pod) simulate.Hold) {
	for _, pod := range node.Pods {
		if pod.Moves() && pod.Workload() == "" {
			l.add(node, plan.DrainBlocker{Sort: plan.LosesPod, Subject: s.after.WorkloadOf(pod).String(), Why: bareReason, Fix: bareAdvice})
		}
		hold := holdOf(pod)
		if hold.By == "" {
			continue
		}
		b := plan.DrainBlocker{Sort: plan.Delays, Subject: s.after.WorkloadOf(pod).String(), Why: words.Sentence(hold.Why), Fix: hold.Fix}
		if grace != nil {
			b.Why += " The drain waits up to " + words.Duration(*grace) + ", and then deletes the pod."
		} else if hold.Lasting {
			b.Sort = plan.Blocks
		}
		l.add(node, b)
	}
}

func (s *Situation) going() []*snapshot.Node {
	return slices.Concat(s.lost, s.events.Drained, s.replaced())
}

func (s *Situation) addLocalData(l *blockerList) {
	going := s.going()
	claims := s.after.LocalClaims(going)
	for _, node := range going {
		for _, claim := range claims[node] {
			subject := "claim " + claim
			user := lists.Find(node.Pods, func(pod *snapshot.Pod) bool {
				return slices.ContainsFunc(pod.VolumeClaims, func(name string) bool { return pod.Namespace+"/"+name == claim })
			})
			if user != nil {
				subject = s.after.WorkloadOf(user).String()
			}
			l.add(node, plan.DrainBlocker{
				Sort: plan.LosesData, Subject: subject, Why: fmt.Sprintf("The volume %s is on the disk of %s, and goes with it.", claim, node.Name),
				Fix: "Move or back up the data first, and replace such nodes one by one.",
			})
		}
	}
}
