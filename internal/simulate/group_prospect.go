package simulate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Growth is a node group, with what its autoscaler makes of it now.
type Growth struct {
	Group
	// Size counts the nodes that the cloud has been asked for, and Coming those of them that are on their way.
	Size, Coming int
	// Holds keep it from growing for any pod, or may.
	Holds []Obstacle
	// Ceilings bound the whole cluster.
	Ceilings []Ceiling
	// Cutoff is the lowest priority for which the autoscaler adds a node.
	Cutoff int32
}

// Ceiling is a flag of the autoscaler, with what it leaves of a resource.
type Ceiling struct {
	Flag     string
	Resource corev1.ResourceName
	Left     int64
}

// GroupProspect is what one node group can do for a Pending pod.
type GroupProspect struct {
	// Group is empty for the nodes that show none.
	Group   string  `json:"group"`
	Outlook Outlook `json:"outlook"`
	// Obstacles rule the group out, or may. All of them have to go.
	Obstacles []Obstacle `json:"obstacles,omitempty"`
}

// Title names the group for people.
func (g GroupProspect) Title() string { return cmp.Or(g.Group, "without a name") }

func (g GroupProspect) distance() int {
	return Prospect{Outlook: g.Outlook, Obstacles: g.Obstacles}.distance()
}

// Nearer reports whether less would have to change in the group than in a pool.
func (g GroupProspect) Nearer(pool Prospect) bool { return g.distance() < pool.distance() }

// Alike are Pending pods that ask the same of a node, with the one to judge.
type Alike struct {
	Example *snapshot.Pod
	Pods    []*snapshot.Pod
}

// GroupProspects is Prospects for the cluster-autoscaler's groups. A maximum is set against all the pods that are waiting.
func GroupProspects(cluster *snapshot.Snapshot, groups []Growth, pods []Alike, waiting []*snapshot.Pod) [][]GroupProspect {
	all := make([][]GroupProspect, len(pods))
	if len(groups) == 0 || len(pods) == 0 {
		return all
	}
	s, sized := newSimulation(cluster, true), 0
	for _, g := range groups {
		j := groupJudge{simulation: s, Growth: g, all: groups, models: modelsOf(g.Nodes), waiting: waiting, sized: &sized}
		j.twins = lists.Map(j.models, s.twinOf)
		j.need = sync.OnceValue(func() groupNeed { return j.needOf(waiting) })
		for i, alike := range pods {
			all[i] = append(all[i], j.prospect(alike))
		}
	}
	for _, prospects := range all {
		slices.SortStableFunc(prospects, func(a, b GroupProspect) int { return cmp.Compare(a.distance(), b.distance()) })
	}
	return all
}

type groupJudge struct {
	*simulation
	Growth
	all    []Growth
	models []*snapshot.Node
	twins  []*host // for each model

	waiting []*snapshot.Pod
	// need is for the waiting pods as they are. sized counts how often one has been worked out, for any group.
	need  func() groupNeed
	sized *int
}

func (j groupJudge) prospect(alike Alike) GroupProspect {
	d := j.demand(alike.Example.Shape, alike.Example.AllClaims())
	p := GroupProspect{Group: j.Name, Outlook: RuledOut, Obstacles: j.misfits(d)}
	if slices.ContainsFunc(p.Obstacles, Obstacle.namesAnother) {
		return p
	}
	holds, unsuited := j.holds(d, j.needFor(alike.Pods, p.Obstacles)), slices.ContainsFunc(p.Obstacles, Obstacle.certain)
	switch {
	case unsuited:
		for _, o := range lists.Filter(holds, Obstacle.certain) {
			o.remoteness = aside
			p.Obstacles = append(p.Obstacles, o)
		}
		return p
	case len(j.Nodes) == 0 && slices.ContainsFunc(holds, Obstacle.certain):
		// It backs off only after it was tried for some pod. Of its other holds nothing says that they concern this one.
		p.Obstacles[0].remoteness, holds[0].remoteness = aside, elsewhere/2
		if holds[0].Barrier == GroupBackoff {
			holds[0].remoteness = 0
		}
	}
	p.Obstacles = slices.Concat(lists.Filter(holds, Obstacle.certain), p.Obstacles, slices.DeleteFunc(holds, Obstacle.certain))
	for i := 1; i < len(p.Obstacles); i++ { // Its nodes would do, so it is no further off for a second reason.
		p.Obstacles[i].remoteness = aside
	}
	switch {
	case len(p.Obstacles) == 0:
		p.Outlook = CanLaunch
	case !p.Obstacles[0].certain():
		p.Outlook = Uncertain
	}
	return p
}

func (o Obstacle) certain() bool { return o.Barrier != Unseen }

// holds lists what keeps the group from growing even if its nodes would do. What is certain comes first.
func (j groupJudge) holds(d *demand, need groupNeed) []Obstacle {
	holds := slices.Clone(j.Holds)
	add := func(barrier Barrier, fix, format string, args ...any) {
		holds = append(holds, Obstacle{Barrier: barrier, Why: fmt.Sprintf(format, args...), Fix: fix})
	}
	switch {
	case j.Max < 0 && len(holds) == 0:
		add(Unseen, "", "Berth does not know the group's maximum.")
	case j.Max < 0 || j.Size+max(1, len(need.nodes)) <= j.Max:
	case j.Size < j.Max:
		add(GroupMaximum, need.fix(j.Growth), "The group's maximum of %s has room for only some of the pods.", words.Count(j.Max, "node"))
	case j.Coming > 0:
		add(Unseen, j.Raise, "The group reaches its maximum of %d with %s on the way, which may have room for the pod.", j.Max, words.Count(j.Coming, "node"))
	default:
		add(GroupMaximum, need.fix(j.Growth), "The group is at its maximum of %s.", words.Count(j.Max, "node"))
	}
	for _, c := range j.Ceilings {
		switch short := need.beyond(c); {
		case short > 0:
			add(GroupMaximum, "Raise that flag by at least "+c.spell(short)+".",
				"With the %s that the pods need, the cluster would be past the autoscaler's --%s.", words.Count(len(need.nodes), "node"), c.Flag)
		case j.reaches(c):
			add(GroupMaximum, "Raise that flag.", "Another node would take the cluster past the autoscaler's --%s.", c.Flag)
		}
	}
	if d.Priority < j.Cutoff {
		add(GroupStopped, "Give the pod a higher priority.", "The autoscaler adds no node for a pod whose priority is below %d.", j.Cutoff)
	}
	return slices.Concat(lists.Filter(holds, Obstacle.certain), slices.DeleteFunc(holds, Obstacle.certain))
}

// misfits says why a new node of the group would not take a pod, or may not.
func (j groupJudge) misfits(d *demand) []Obstacle {
	if d.clash != "" {
		return []Obstacle{clashObstacle(d)}
	}
	if other := j.selectsOther(d); other != "" {
		return []Obstacle{{Barrier: Selector, Why: "The pod selects " + other + ".", remoteness: elsewhere}}
	}
	if len(j.Nodes) == 0 {
		return []Obstacle{{Barrier: Unseen, Why: "Berth sees no node of the group, so what it would add is unknown.", remoteness: ruledOut}}
	}
	a := j.required(d)
	g := j.gate(a)
	var (
		nearest []Obstacle
		taking  int
	)
	for _, twin := range j.twins {
		if j.welcomes(twin, a, g) {
			taking++
		} else if found := j.against(twin, a, g); nearest == nil || len(found) < len(nearest) {
			nearest = found
		}
	}
	switch {
	case taking == 0:
		return nearest
	case a.doubt != "":
		return []Obstacle{doubtObstacle(a)}
	case taking < len(j.twins):
		return []Obstacle{{
			Barrier: Unseen, Why: "The group's nodes differ in zone or type, and only some would take the pod. The cloud chooses which it adds.",
			Fix: "Give each zone and type a group of its own.",
		}}
	default:
		return nil
	}
}

// selectsOther describes the requirement by which a pod asks for one of Karpenter's pools or for another group, if it does.
func (j groupJudge) selectsOther(d *demand) (described string) {
	another := func(r *scheduling.Requirement) bool {
		if r.Key == karpv1.NodePoolLabelKey {
			return !satisfies(nil, r)
		}
		// A group without nodes has the cloud's name, so only the others can be told by their marker.
		return r.Operator() == corev1.NodeSelectorOpIn && !slices.ContainsFunc(r.Values(), func(value string) bool {
			name := j.cluster.GroupOf(&snapshot.Node{Labels: map[string]string{r.Key: value}})
			return name == "" || name == j.Name || !slices.ContainsFunc(j.all, func(g Growth) bool { return g.Name == name && len(g.Nodes) > 0 })
		})
	}
	for _, t := range d.selection {
		key := lists.Find(t.keys, func(key string) bool { return another(t.Requirements[key]) })
		if key == "" || slices.ContainsFunc(j.twins, func(twin *host) bool { return t.metBy(twin.labels) }) {
			return ""
		}
		described = Describe(t.Requirements[key])
	}
	return described
}

// against lists all that keeps a pod off a node that does not take it.
func (j groupJudge) against(twin *host, a *attempt, g gate) (found []Obstacle) {
	for i, t := range a.terms { // Any one will do, so the nearest counts.
		unmet := lists.Pick(t.keys, func(key string) (Obstacle, bool) {
			return unlabelled(a.demand, t.Requirements[key]), !satisfies(twin.labels, t.Requirements[key])
		})
		if i == 0 || len(unmet) < len(found) {
			found = unmet
		}
	}
	found = append(found, taintObstacles(a.demand, "The group's nodes have", twin.taints)...)
	for _, name := range slices.Sorted(maps.Keys(a.Requests)) {
		if asked := amountsOf(snapshot.Resources{name: a.Requests[name]}); !twin.free.holds(&asked) {
			found = append(found, Obstacle{
				Barrier: Size, Fix: "Request less, or add a group of larger nodes.",
				Why: "A new node of the group has no room for " + named(name, snapshot.QuantityUp(name, a.Requests[name])) + " beside its DaemonSets.",
			})
		}
	}
	switch {
	case len(found) > 0:
		return found
	case !g.admits(twin):
		return []Obstacle{{
			Barrier: Spread, Why: "A spread or affinity rules out a node where the group adds them.",
			Fix: "Add a group in the zone that the pod needs, or make the rule a preference.",
		}}
	default:
		return []Obstacle{{Barrier: Selector, Why: "A DaemonSet on the group's nodes has a host port that the pod needs.", Fix: "Give the pod another port."}}
	}
}

func unlabelled(d *demand, wanted *scheduling.Requirement) Obstacle {
	lacks := "The group's nodes do not have " + Describe(wanted)
	if claim := d.volumeKeys[wanted.Key]; claim != "" {
		return Obstacle{Barrier: Volume, Why: lacks + ", which the volume " + claim + " needs.", Fix: "Give the pod a new volume, or add a group there."}
	}
	return Obstacle{Barrier: Selector, Why: lacks + ", which the pod selects.", Fix: "Change the pod's selector, or add a group whose nodes have that."}
}
