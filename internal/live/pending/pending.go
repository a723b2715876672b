// Package pending answers "why is it Pending?".
package pending

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/catalogue"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Cause is a simulate.Barrier, that of the pool or node group that comes nearest to taking the pod, or one of those below.
type Cause string

// The causes that are not a pool's.
const (
	Launchable    Cause = "launchable"     // a pool can launch a node, so it should not wait long
	CanGrow       Cause = "group-can-grow" // so can a node group
	Outdated      Cause = "outdated-class" // it has what its runtime class gave it before an edit
	Gated         Cause = "gated"
	Scheduler     Cause = "scheduler" // it names one that has not looked at it
	OwnNode       Cause = "own-node"  // a DaemonSet's pod, which no other node will do for
	NoPools       Cause = "no-pools"
	ExistingNodes Cause = "existing-nodes" // only nodes that exist suit it, and none of them can take it
	Unknown             = Cause(simulate.Unseen)
)

// Causes lists them all.
var Causes = []Cause{
	Cause(simulate.Selector), Cause(simulate.Volume), Cause(simulate.Limit), Cause(simulate.Size), Cause(simulate.Taint), Cause(simulate.Spread),
	Cause(simulate.NotReady), Cause(simulate.Static), Cause(simulate.GroupMaximum), Cause(simulate.GroupBackoff), Cause(simulate.GroupStopped),
	ExistingNodes, Outdated, NoPools, Gated, Scheduler, OwnNode, Launchable, CanGrow, Unknown,
}

var titles = map[Cause]string{
	Cause(simulate.Limit):        "A pool is at its limit",
	Cause(simulate.NotReady):     "A pool is not ready",
	Cause(simulate.Spread):       "A spread or affinity holds it back",
	Cause(simulate.Size):         "Too large for its pool or node group",
	Cause(simulate.Volume):       "A volume holds it back",
	Cause(simulate.Taint):        "A taint is not tolerated",
	Cause(simulate.Selector):     "No pool or node group matches its selector",
	Cause(simulate.Static):       "Its pool has a fixed size",
	Cause(simulate.GroupMaximum): "A node group is at its maximum",
	Cause(simulate.GroupBackoff): "A node group has backed off",
	Cause(simulate.GroupStopped): "The autoscaler does not grow its node group",
	CanGrow:                      "A node group can grow",
	Outdated:                     "It must be recreated to get its runtime class's changes",
	Launchable:                   "A pool can launch a node",
	Gated:                        "Held by a scheduling gate",
	Scheduler:                    "Its scheduler has not looked at it",
	OwnNode:                      "Waiting for its own node",
	ExistingNodes:                "The nodes that match cannot take it",
	NoPools:                      "There is no pool",
	Unknown:                      "Cause unknown",
}

// Title says it in words.
func (c Cause) Title() string { return titles[c] }

// Query selects Pending pods.
type Query struct {
	Namespace string
	Workload  snapshot.WorkloadRef
	Cause     Cause
	Page      int
}

// ParseQuery reads one as an address has it.
func ParseQuery(values url.Values) (Query, error) {
	q, err := inventory.ParseQuery(values)
	cause := Cause(values.Get("cause"))
	if err == nil && cause != "" && !slices.Contains(Causes, cause) {
		err = fault.At("cause", fault.New(fault.Invalid, "%q is not a cause. Use one of %v.", cause, Causes))
	}
	return Query{Namespace: q.Namespace, Workload: q.Workload, Cause: cause, Page: q.Page}, err
}

// Report explains the Pending pods.
type Report struct {
	Pods int `json:"pods"`
	// Causes has the commonest first, and Unknown last. It is not narrowed by the query's cause.
	Causes []Tally `json:"causes,omitempty"`
	// Cases is a page of them, by cause.
	Cases []Case `json:"cases,omitempty"`
	inventory.Paging
	// Unexamined counts the pods beyond the cases that one report judges. Ask for their namespace or workload.
	Unexamined int `json:"unexamined,omitempty"`
	// LaunchFailures are the cluster's latest.
	LaunchFailures []*snapshot.Event `json:"launchFailures,omitempty"`
	// Catalogues are where the pools' instance types were taken from.
	Catalogues []catalogue.Origin `json:"catalogues,omitempty"`
}

// Tally counts the pods with one cause.
type Tally struct {
	Cause Cause `json:"cause"`
	Pods  int   `json:"pods"`
	// Since is when the oldest was created.
	Since time.Time `json:"since"`
	// Workloads are the first few that they belong to, the most numerous first, of WorkloadCount.
	Workloads     []snapshot.WorkloadRef `json:"workloads"`
	WorkloadCount int                    `json:"workloadCount"`
	// Pool is set if they all wait for the same one.
	Pool string `json:"pool,omitempty"`
}

// Case is the pods that ask the same of a node.
type Case struct {
	Cause Cause `json:"cause"`
	Pods  int   `json:"pods"`
	// Workloads are the first few that they belong to, of WorkloadCount.
	Workloads     []snapshot.WorkloadRef `json:"workloads"`
	WorkloadCount int                    `json:"workloadCount"`
	// Example has waited longest, since Since. The rest speaks of it.
	Example string    `json:"example"`
	Since   time.Time `json:"since"`
	// Note is set where the cause is not in any pool.
	Note string `json:"note,omitempty"`
	// Recreate names the pods, if they keep what their runtime class gave them before an edit. Pools and Groups are then for those made in their place.
	Recreate []string `json:"recreate,omitempty"`
	// Pools has the most promising first, and so has Groups, which are the cluster-autoscaler's.
	Pools     []simulate.Prospect      `json:"pools,omitempty"`
	Groups    []simulate.GroupProspect `json:"groups,omitempty"`
	Scheduler string                   `json:"scheduler,omitempty"`
	Karpenter *snapshot.Event          `json:"karpenter,omitempty"`

	// noNewNode is set if the nearest pool or node group, if any, does not meet its selectors, tolerations and volumes.
	noNewNode bool
	// all has every one of its workloads.
	all []snapshot.WorkloadRef
}

const (
	// mostJudged bounds a report's cost, in pairs of a case and a pool or node group.
	mostJudged = 1200
	pageSize   = 8
	mostNamed  = 5
)

// mostCases is how many are judged against so many pools and node groups.
func mostCases(sources int) int { return max(pageSize, mostJudged/max(4, sources)) }

// Explain groups the Pending pods by cause.
func Explain(cluster *snapshot.Snapshot, q Query, now time.Time) (r Report) {
	groups := groupAlike(cluster, q)
	var (
		growth []simulate.Growth
		later  unmade
	)
	if len(groups) > 0 {
		growth, later = autoscaler.Growth(cluster, cluster.Health.Now(now)), findUnmade(cluster)
	}
	judged := min(len(groups), mostCases(len(cluster.Pools)+len(growth)))
	examples, alike := make([]*snapshot.Pod, judged), make([]simulate.Alike, judged)
	for i, g := range groups {
		r.Pods += len(g.pods)
		if i < judged {
			examples[i] = g.example(cluster)
			sound := lists.Map(g.pods, func(pod *snapshot.Pod) *snapshot.Pod { return withSoundClaims(cluster, pod) })
			alike[i] = simulate.Alike{Example: examples[i], Pods: append(sound, later.following(g.pods)...)}
		} else {
			r.Unexamined += len(g.pods)
		}
	}
	all := make([]Case, judged)
	waiting := sought(cluster)
	waiting = append(waiting, later.following(waiting)...)
	nodeGroups, headroom := simulate.GroupProspects(cluster, growth, alike, waiting), simulate.NewHeadroom(cluster, waiting)
	for i, pools := range simulate.Prospects(cluster, examples) {
		headroom.Widen(pools, alike[i].Pods)
		all[i] = judge(cluster, groups[i], pools, nodeGroups[i])
	}
	judgeNodes(cluster, all, examples)
	var cases []Case
	pods := map[Cause]int{}
	for _, c := range all {
		pods[c.Cause] += c.Pods
		if q.Cause == "" || q.Cause == c.Cause {
			cases = append(cases, c)
		}
	}
	weight := maps.Clone(pods)
	weight[Unknown] = 0 // What can be acted on comes first.
	commonest := func(a, b Cause) int { return cmp.Or(cmp.Compare(weight[b], weight[a]), cmp.Compare(a, b)) }
	for _, cause := range slices.SortedFunc(maps.Keys(pods), commonest) {
		r.Causes = append(r.Causes, tallyOf(lists.Filter(all, func(c Case) bool { return c.Cause == cause })))
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return commonest(a.Cause, b.Cause) })
	paging, from, to := inventory.Paginate(len(cases), q.Page, pageSize)
	r.Paging, r.Cases = paging, cases[from:to]
	if r.Pods > 0 {
		r.Catalogues = lists.Distinct(lists.Map(cluster.Pools, func(pool *snapshot.Pool) catalogue.Origin { return catalogue.Of(cluster, pool).Origin }))
	}
	failures := cluster.LaunchFailures()
	r.LaunchFailures = failures[:min(len(failures), mostNamed)]
	return r
}

// tallyOf takes the cases of one cause, the largest first.
func tallyOf(cases []Case) Tally {
	t := Tally{Cause: cases[0].Cause, Since: cases[0].Since, Pool: cases[0].awaitedPool()}
	for _, c := range cases {
		t.Pods, t.Workloads = t.Pods+c.Pods, append(t.Workloads, c.all...)
		if c.Since.Before(t.Since) {
			t.Since = c.Since
		}
		if c.awaitedPool() != t.Pool {
			t.Pool = ""
		}
	}
	t.Workloads = lists.Distinct(t.Workloads)
	t.Workloads, t.WorkloadCount = t.Workloads[:min(len(t.Workloads), mostNamed)], len(t.Workloads)
	return t
}

// awaitedPool is empty unless the cause lies in a pool that suits the pods.
func (c Case) awaitedPool() string {
	if len(c.Pools) == 0 || !slices.Contains([]Cause{Launchable, Cause(simulate.Limit), Cause(simulate.NotReady), Cause(simulate.Static)}, c.Cause) {
		return ""
	}
	return c.Pools[0].Pool
}
