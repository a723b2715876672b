// Package workload gathers what a developer asks about one workload: where it runs, what will move it, and what has.
package workload

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Report is all that Berth knows of a workload.
type Report struct {
	Footprint
	// Cost is that of its requests. It is left out if Berth sees no pod of it on a node.
	Cost cost.Share     `json:"cost,omitzero"`
	Why  pending.Report `json:"whyPending"`
	// ZoneLoss says, by zone, what becomes of it if that one is lost. It is left out until a large cluster's has been worked out.
	ZoneLoss map[string]plan.WorkloadFate `json:"zoneLoss,omitempty"`
	// Moves are the running and waiting changes that will move its pods.
	Moves []Move `json:"moves,omitempty"`
	// PoolChanges are the latest to the pools that it runs in.
	PoolChanges []Brief `json:"poolChanges,omitempty"`
	// History has the removed nodes that it ran on.
	History removal.History `json:"history"`
}

// Displaced reports whether a node's removal has taken any of its pods. A drain may not have come to them yet.
func (r Report) Displaced() bool {
	affected := 0
	for _, drain := range r.History.Draining {
		affected += lists.Find(drain.Workloads, func(t removal.Tenant) bool { return t.WorkloadRef == r.WorkloadRef }).Pods
	}
	return len(r.History.Removals) > 0 || affected > r.Draining
}

// Brief is a change in a line.
type Brief struct {
	ID      int64          `json:"id"`
	Time    time.Time      `json:"time"`
	Actor   string         `json:"actor"`
	Status  history.Status `json:"status"`
	Reason  string         `json:"reason"`
	Summary string         `json:"summary"`
}

func brief(c history.Change) Brief {
	return Brief{ID: c.ID, Time: c.Time, Actor: c.Actor, Status: c.Status, Reason: c.Reason, Summary: c.Summary}
}

// Reporter makes reports for one reader.
type Reporter struct {
	Changes  change.View
	Removals removal.Log
	Costs    *cost.Report
	// ZoneLosses may be nil.
	ZoneLosses whatif.ZoneLosses
	// Pending explains pods. A live page shares a result that a script gets afresh.
	Pending func(*snapshot.Snapshot, pending.Query) pending.Report
}

// Report fails with fault.NotFound for a workload that neither exists nor is remembered. before pages its History.
func (r Reporter) Report(ctx context.Context, cluster *snapshot.Snapshot, ref snapshot.WorkloadRef, before int64) (report Report, err error) {
	ref = cluster.Resolve(ref)
	report.Footprint = FootprintOf(cluster, ref, r.Removals.Now())
	report.History, err = r.Removals.History(ctx, removal.Query{Cluster: cluster.Cluster, Workload: ref, Before: before})
	if err != nil {
		return Report{}, err
	}
	if !report.Exists && len(report.History.Removals)+len(report.History.Draining) == 0 {
		return Report{}, fault.New(fault.NotFound, "There is no %s %s/%s in %s.", ref.Kind, ref.Namespace, ref.Name, cluster.Cluster)
	}
	report.Cost, report.ZoneLoss = r.Costs.Workload(ref), r.ZoneLosses.Of(ref)
	report.Why = r.Pending(cluster, pending.Query{Workload: ref})
	underWay, err := r.Changes.UnderWay(cluster.Cluster)
	if err != nil {
		return Report{}, err
	}
	open, err := r.Changes.Open()
	if err != nil {
		return Report{}, err
	}
	report.Moves = report.MovesBy(cluster.Cluster, underWay, open)
	report.PoolChanges, err = r.poolChanges(cluster.Cluster, report.Pools)
	return report, err
}

func (r Reporter) poolChanges(cluster string, pools []Share) (briefs []Brief, err error) {
	const most = 5
	for _, pool := range pools[:min(len(pools), most)] {
		if pool.Name == "" {
			continue
		}
		changes, _, err := r.Changes.Search(history.Filter{Cluster: cluster, Object: snapshot.PoolKind + "/" + pool.Name}, 0, most)
		if err != nil {
			return nil, err
		}
		briefs = append(briefs, lists.Map(changes, brief)...)
	}
	slices.SortFunc(briefs, func(a, b Brief) int { return cmp.Compare(b.ID, a.ID) })
	briefs = slices.CompactFunc(briefs, func(a, b Brief) bool { return a.ID == b.ID })
	return briefs[:min(len(briefs), most)], nil
}
