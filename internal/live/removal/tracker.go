package removal

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/snapshot"
)

// Tracker tells a cluster's removals from its successive snapshots. Its zero value has seen none.
type Tracker struct {
	nodes map[string]*tracked
	// previous is the last snapshot that could be trusted.
	previous *snapshot.Snapshot
	// watching is set if that was the last one of all, so that what differs from it has only just happened.
	watching bool
}

type tracked struct {
	// last is nil for a drain that has been resumed, until its node is seen again.
	last *snapshot.Node
	// drain is nil unless the node may be losing its pods.
	drain *Drain
}

// Drain is all that a Tracker knows of a node that may be on its way out. Its JSON form is kept in the database.
type Drain struct {
	// Removal has no Workloads yet.
	Removal Removal `json:"removal"`
	// NodeCreated tells the node from a later one of the same name. It is in Unix seconds.
	NodeCreated int64 `json:"nodeCreated"`
	// Emptying is false while the node is only cordoned or not Ready.
	Emptying bool `json:"emptying"`
	// SeenLate is set if pods may have been evicted before Berth first looked.
	SeenLate bool       `json:"seenLate"`
	Pods     []Resident `json:"pods"`
}

// Resume takes up the drains that were under way when Berth stopped. It comes before the first Observe.
func (t *Tracker) Resume(drains []Drain) {
	t.nodes = map[string]*tracked{}
	for _, d := range drains {
		t.nodes[d.Removal.Node] = &tracked{drain: &d}
	}
}

// Drains returns what Resume takes, by node.
func (t *Tracker) Drains() map[string]Drain {
	drains := map[string]Drain{}
	for name, n := range t.nodes {
		if n.drain != nil {
			drains[name] = *n.drain
		}
	}
	return drains
}

// observation is a snapshot, with what is needed to tell what has happened since the one before.
type observation struct {
	cluster *snapshot.Snapshot
	// previous is nil at the first one.
	previous  *snapshot.Snapshot
	watching  bool
	now       time.Time
	driftedBy func(node string) int64

	podsBefore, podsNow *byController
}

// Observe returns the nodes that have gone since the last snapshot.
// driftedBy names the change behind a node's drift, as its drain begins.
func (t *Tracker) Observe(cluster *snapshot.Snapshot, now time.Time, driftedBy func(node string) int64) (gone []Removal) {
	if cluster.Health.State != snapshot.Live || !cluster.Sees("nodes") {
		t.watching = false
		return nil
	}
	if t.nodes == nil {
		t.nodes = map[string]*tracked{}
	}
	o := observation{
		cluster: cluster, previous: t.previous, watching: t.watching, now: now, driftedBy: driftedBy,
		podsBefore: newByController(t.previous), podsNow: newByController(cluster),
	}
	present := 0
	for _, node := range cluster.Nodes {
		n := t.nodes[node.Name]
		switch {
		case n == nil && node.Launching: // It has run nothing, and will change its name.
			continue
		case n == nil:
			n = &tracked{}
			t.nodes[node.Name] = n
		case n.last == nil && !node.Launching && n.drain.NodeCreated != node.Created.Unix():
			gone = append(gone, o.end(n))
			n.drain = nil
		}
		present++
		if draining(node) {
			o.follow(n, node)
		} else {
			n.drain = nil
		}
		n.last = node
	}
	if present < len(t.nodes) {
		gone = append(gone, t.collect(o)...)
	}
	t.previous, t.watching = cluster, true
	slices.SortFunc(gone, earliestFirst)
	return gone
}

func (t *Tracker) collect(o observation) (gone []Removal) {
	for name, n := range t.nodes {
		if o.cluster.Node(name) == nil {
			gone = append(gone, o.end(n))
			delete(t.nodes, name)
		}
	}
	return gone
}

// Blame asks again about the drifted nodes that are being drained, and that no change was known to have drifted.
func (t *Tracker) Blame(driftedBy func(node string) int64) {
	for name, n := range t.nodes {
		if d := n.drain; d != nil && d.Removal.Cause == Drift && d.Removal.Change == 0 {
			d.Removal.Change = driftedBy(name)
		}
	}
}

// Draining returns the nodes that a controller was emptying when last seen, the earliest first. A cordon alone is no drain.
func (t *Tracker) Draining() (all []Removal) {
	for _, n := range t.nodes {
		if n.drain != nil && n.drain.Emptying {
			all = append(all, n.drain.report())
		}
	}
	slices.SortFunc(all, earliestFirst)
	return all
}

func earliestFirst(a, b Removal) int {
	return cmp.Or(a.Began.Compare(b.Began), cmp.Compare(a.Node, b.Node))
}

// begin starts the record of a drain. calm is the node as last seen before that, or nil.
func (o observation) begin(calm, node *snapshot.Node) *Drain {
	first := cmp.Or(calm, node)
	d := &Drain{
		Removal:     Removal{Node: node.Name, Pool: first.Pool, Zone: first.Zone(), Began: o.now, Cause: Unknown},
		NodeCreated: first.Created.Unix(),
		SeenLate:    !o.watching && calm == nil,
	}
	if !o.watching {
		recorded := recordedStart(node)
		d.Removal.Began, d.Removal.BeganUnknown = cmp.Or(recorded, o.now), recorded.IsZero()
	}
	if calm != nil {
		d.Pods = o.residentsOf(calm)
	}
	return d
}

func (o observation) follow(n *tracked, node *snapshot.Node) {
	if n.drain == nil {
		n.drain = o.begin(n.last, node)
	}
	if node != n.last {
		n.drain.Pods = o.withArrivals(o.withoutLeavers(n.drain.Pods, n.last, node), node)
	}
	n.drain.Emptying = Emptying(node)
	o.explain(&n.drain.Removal, node)
}

// end closes the record of a node that is no longer there.
func (o observation) end(n *tracked) Removal {
	if n.drain == nil {
		n.drain = o.begin(n.last, n.last)
	}
	if n.last != nil {
		n.drain.Pods = o.withoutLeavers(n.drain.Pods, n.last, nil)
		o.explain(&n.drain.Removal, n.last)
	}
	r := n.drain.report()
	r.Gone, r.GoneUnknown = o.now, !o.watching
	if r.GoneUnknown {
		r.Detail += " It was removed while Berth was not watching."
	}
	return r
}

func (o observation) explain(r *Removal, node *snapshot.Node) {
	// A drain that drags on past the node's expiry was not caused by it. A node that was only cordoned can still expire.
	cause, detail := causeOf(o.cluster, node, cmp.Or(node.Deleted, o.now))
	if r.Cause != Unknown && (cause == r.Cause || cause == Unknown) {
		return
	}
	r.Cause, r.Detail, r.Change = cause, detail, 0
	if cause == Drift {
		r.Change = o.driftedBy(r.Node)
	}
}

func (d *Drain) report() Removal {
	r := d.Removal
	r.Workloads = tenants(d.Pods)
	if d.SeenLate {
		r.Detail += " The drain began while Berth was not watching, so workloads evicted early may be missing."
	}
	return r
}
