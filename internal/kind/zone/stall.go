package zone

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/words"
)

// byShard has the replicas that are called for, for each set that a controller takes on its own, in the order in which it creates them.
func (a *assessment) byShard() (sets [][]*step) {
	shards := lists.GroupBy(a.where(func(s *step) bool { return s.next != nil }), func(s *step) string { return s.Shard })
	for _, shard := range slices.Sorted(maps.Keys(shards)) {
		if !a.will.peers.rolls {
			slices.SortFunc(shards[shard], byOrdinal)
		}
		sets = append(sets, shards[shard])
	}
	return sets
}

func byOrdinal(a, b *step) int {
	stem := func(s *step) string { return s.Name[:strings.LastIndex(s.Name, "-")] }
	return cmp.Or(strings.Compare(stem(a), stem(b)), cmp.Compare(len(a.Name), len(b.Name)), strings.Compare(a.Name, b.Name))
}

// updateOrder takes a set's last pod first, and a database's primary last.
func (a *assessment) updateOrder(steps []*step) []*step {
	priority := func(s *step) int {
		if c := s.next.component; c != nil && c.definition != nil && s.Exists {
			return c.definition.UpdatePriorities[strings.ToLower(a.will.pods[s.Name].Labels[roleLabel])]
		}
		return 0
	}
	return slices.SortedFunc(slices.Values(steps), func(s, other *step) int {
		return cmp.Or(cmp.Compare(priority(s), priority(other)), byOrdinal(other, s))
	})
}

// inTurn lists the pods to be made, as the scheduler will get them: the new ones, then the Pending ones, then those that run.
func (a *assessment) inTurn() (turns []*step) {
	for _, steps := range a.byShard() {
		if a.will.peers.rolls {
			return lists.Filter(steps, func(s *step) bool { return s.Action == plan.Create || s.Action == plan.Recreate })
		}
		replaced := lists.Filter(a.updateOrder(steps), func(s *step) bool { return s.Action == plan.Recreate })
		turns = slices.Concat(turns, lists.Filter(steps, func(s *step) bool { return s.Action == plan.Create }),
			lists.Filter(replaced, func(s *step) bool { return s.Node == "" }), lists.Filter(replaced, func(s *step) bool { return s.Node != "" }))
	}
	return turns
}

// stall marks the replicas that a controller does not get to, because it waits for a pod that stays Pending.
func (a *assessment) stall() {
	if a.will.peers.rolls {
		a.stallDeployment()
		return
	}
	stuck := a.staysPending()
	for _, steps := range a.byShard() {
		if c := steps[0].next.component; a.will.ordered || c != nil && !c.parallel() {
			for i, s := range steps[1:] {
				s.follows = steps[i]
			}
		}
		first := stallCreation(steps, stuck)
		a.stallUpdate(steps, stuck, first)
	}
}

// stallDeployment keeps the old pods that maxUnavailable does not let go.
func (a *assessment) stallDeployment() {
	stranded := a.where(func(s *step) bool { return s.Outlook == plan.NoPlace })
	old := lists.Filter(stranded, func(s *step) bool { return s.Action == plan.Recreate && s.Node != "" })
	for _, s := range old[:min(len(old), max(0, len(stranded)-a.will.maxUnavailable))] {
		s.wait("a new pod")
	}
}

// surge has the pods that a stalled Deployment makes beside the old ones that wait.
func (a *assessment) surge() (newcomers []simulate.Newcomer) {
	if !a.rolling() {
		return nil
	}
	made := a.where(func(s *step) bool { return s.Outlook == plan.NoPlace && s.Action != plan.Wait })
	waiting := a.doing(plan.Wait)
	for _, s := range waiting[:min(len(waiting), max(0, a.will.maxSurge+a.will.maxUnavailable-len(made)))] {
		if shape, refusal := a.cluster.Admit(s.next.shape); refusal == "" {
			newcomers = append(newcomers, simulate.Newcomer{Shape: shape})
			a.attach(&newcomers[len(newcomers)-1], s.next.claims)
		}
	}
	return newcomers
}

// heldUp names the Pending pod, if any, without which this one is not made.
func (s *step) heldUp(stuck map[*step]bool) string {
	if !stuck[s.follows] {
		return ""
	}
	return s.follows.Name
}

// lostTo is heldUp for a pod that is replaced: KubeBlocks deletes it all the same.
func (s *step) lostTo(stuck map[*step]bool) string {
	pod := s.heldUp(stuck)
	if pod != "" {
		s.Outlook, s.Zones, s.Reason = plan.NoPlace, nil, "It is deleted, and not recreated until "+pod+" runs."
	}
	return pod
}

func (s *step) wait(pod string) { s.Action, s.behind = plan.Wait, pod }

// staysPending finds a database's pods that are Pending now, and that the deletions make no room for. The others race the new pods for that room.
func (a *assessment) staysPending() map[*step]bool {
	pending := a.where(func(s *step) bool { return a.will.Workload == "" && s.next != nil && s.Exists && s.Node == "" })
	newcomers := lists.Map(pending, func(s *step) simulate.Newcomer {
		newcomer := simulate.Newcomer{Shape: a.will.pods[s.Name].Shape}
		a.attach(&newcomer, s.next.claims)
		return newcomer
	})
	stuck := map[*step]bool{}
	var rivals []simulate.Newcomer
	for i, place := range simulate.Schedule(a.cluster, a.deleted(), newcomers) {
		stuck[pending[i]] = place.Answer == simulate.Pending
		if !stuck[pending[i]] && pending[i].Action != plan.Recreate {
			rivals = append(rivals, newcomers[i])
		}
	}
	if len(rivals) > 0 {
		a.race(rivals)
	}
	return stuck
}

// race puts in doubt the new pods that have a place only if some Pending pods do not take it first.
func (a *assessment) race(rivals []simulate.Newcomer) {
	t := a.turnover()
	for i, place := range simulate.Schedule(a.cluster, t.deleted, slices.Concat(rivals, t.newcomers))[len(rivals):] {
		if s := t.steps[i]; s.Outlook == plan.OnNode && place.Answer != simulate.OnNode {
			s.Outlook, s.Reason = plan.Unsure, "A replica that is Pending already may take its place first."
		}
	}
}

// stallCreation adds the new pods that stay Pending to stuck. It names the one, if any, that keeps the rest from being made.
func stallCreation(steps []*step, stuck map[*step]bool) (first string) {
	for _, s := range steps {
		if s.Action != plan.Create {
			continue
		}
		first = cmp.Or(first, s.heldUp(stuck))
		if first != "" {
			s.wait(first)
		} else {
			stuck[s] = s.Outlook == plan.NoPlace
		}
	}
	return first
}

// stallUpdate replaces running pods in batches, and stops at the first pod that is not Ready. None is replaced until all have been made.
func (a *assessment) stallUpdate(steps []*step, stuck map[*step]bool, first string) {
	order := a.updateOrder(steps)
	for _, s := range order {
		if s.Action == plan.Recreate && s.Node == "" && first == "" {
			first = s.lostTo(stuck)
			stuck[s] = s.Outlook == plan.NoPlace
		} else if s.Action == plan.Recreate && s.Node == "" {
			s.wait(first)
		}
	}
	down := lists.Filter(order, func(s *step) bool { return stuck[s] })
	size := a.batchSize(steps, len(down))
	if size <= 0 && len(down) > 0 {
		first = down[0].Name
	}
	var batch []*step
	for _, s := range order {
		switch {
		case stuck[s]:
			first = cmp.Or(first, s.Name)
		case s.Action != plan.Recreate || s.Node == "":
		case first != "":
			s.wait(first)
		default:
			s.lostTo(stuck)
			batch = append(batch, s)
			if len(batch) >= size {
				first, batch = failureIn(batch), nil
			}
		}
	}
	failureIn(batch)
}

// failureIn names a pod of a batch that finds no place. They all go at once and come back in another order, so the others are then in doubt too.
func failureIn(batch []*step) string {
	failed := lists.Find(batch, func(s *step) bool { return s.Outlook == plan.NoPlace })
	if failed == nil {
		return ""
	}
	for _, s := range lists.Filter(batch, func(s *step) bool { return s != failed && s.Outlook != plan.NoPlace }) {
		s.Outlook, s.Reason = plan.Unsure, "It is replaced together with "+failed.Name+", and may be the one that stays Pending."
	}
	return failed.Name
}

// batchSize is how many running pods of a set are replaced at once, while some are down.
func (a *assessment) batchSize(steps []*step, down int) int {
	rolling, size := a.will.part.InstanceUpdateStrategy.RollingUpdate, 1-down
	if rolling.MaxUnavailable != nil {
		size = max(1, scaled(rolling.MaxUnavailable, len(steps))) - down
	}
	if rolling.Replicas != nil {
		size = min(size, scaled(rolling.Replicas, len(steps)))
	}
	if c := steps[0].next.component; c != nil && c.definition != nil && c.definition.Serial {
		size = min(size, 1)
	}
	return size
}

// checkWaiting says what becomes of the replicas that wait. It comes after their places have been reported.
func (a *assessment) checkWaiting() {
	var details []plan.PodDetail
	for _, s := range a.doing(plan.Wait) {
		reason := "It is not created until " + s.behind + " runs."
		if s.Exists {
			reason = "It keeps its old spec until " + s.behind + " runs."
		}
		details = append(details, a.detail(s, reason))
		if s.Outlook == plan.NoPlace {
			reason += " " + s.Reason
		}
		s.Outlook, s.Zones, s.Reason = "", nil, reason
	}
	if !a.will.peers.rolls { // There the warning of stranded pods says it.
		a.findings.ListPods(details, plan.Warning, "rollout-stalls",
			"The change stalls at a Pending pod, with %s still to do. It continues once that pod is scheduled.", words.Count(len(details), "pod"))
	}
}
