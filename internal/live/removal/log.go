// Package removal remembers which nodes went, why, and what ran on them. Kubernetes' own events last an hour.
package removal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// Retention is how long a removal is kept.
const Retention = 30 * 24 * time.Hour

// Removal is a node that has gone.
type Removal struct {
	Node string `json:"node"`
	Pool string `json:"pool,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Began is when its drain did.
	Began time.Time `json:"began"`
	// Gone is zero while the drain goes on.
	Gone time.Time `json:"gone,omitzero"`
	// BeganUnknown and GoneUnknown are set if that happened while Berth was not watching. The time is then when it noticed.
	BeganUnknown bool  `json:"beganUnknown,omitempty"`
	GoneUnknown  bool  `json:"goneUnknown,omitempty"`
	Cause        Cause `json:"cause"`
	// Detail is a sentence.
	Detail string `json:"detail"`
	// Change is the one that drifted it.
	Change int64 `json:"change,omitempty"`
	// ChangeBy is the tool that made that change, such as Argo CD, or else the person.
	ChangeBy string `json:"changeBy,omitempty"`
	// Workloads lost pods to its drain, or still have some on it. Asked about one workload, Berth names only that one.
	Workloads []Tenant `json:"workloads,omitempty"`
}

// Tenant is a workload's share of a node.
type Tenant struct {
	snapshot.WorkloadRef
	Pods int `json:"pods"`
}

// Log is the removals of all clusters.
type Log struct {
	Store   *store.Store
	Changes *change.Service
	Now     func() time.Time
	drains  *drains
	// authors has ChangeBy by a change's id. It never changes, and pages ask twice a second.
	authors *sync.Map
}

// NewLog returns one that records nothing until it is Run.
func NewLog(db *store.Store, changes *change.Service, now func() time.Time) Log {
	return Log{Store: db, Changes: changes, Now: now, drains: &drains{in: map[string][]Removal{}}, authors: &sync.Map{}}
}

// Query selects a cluster's removals by all the filters that are set.
type Query struct {
	Cluster, Node string
	// Pool is inventory.None for the nodes outside Karpenter.
	Pool     string
	Cause    Cause
	Workload snapshot.WorkloadRef
	// Before is the Next of the page before.
	Before int64
}

// selects leaves the workload aside.
func (q Query) selects(r Removal) bool {
	return (q.Node == "" || q.Node == r.Node) && (q.Cause == "" || q.Cause == r.Cause) && (q.Pool == "" || q.Pool == cmp.Or(r.Pool, inventory.None))
}

func (q Query) inStore() store.RemovalQuery {
	query := store.RemovalQuery{Cluster: q.Cluster, Node: q.Node, Cause: string(q.Cause), Before: q.Before, Limit: pageSize + 1}
	if q.Workload != (snapshot.WorkloadRef{}) {
		query.Workload = q.Workload.String()
	}
	if q.Pool == inventory.None {
		query.Pool = new("")
	} else if q.Pool != "" {
		query.Pool = &q.Pool
	}
	return query
}

// History is a page of removals, newest first.
type History struct {
	// Draining are the first few of the nodes that are on their way out, on the first page.
	Draining []Removal `json:"draining,omitempty"`
	Removals []Removal `json:"removals,omitempty"`
	// Next is set if there are older ones.
	Next int64 `json:"next,omitempty"`
	// Gaps are the times within the last 30 days that Berth knows nothing of, newest first.
	Gaps []history.Gap `json:"gaps,omitempty"`
}

const pageSize = 15

// History reads the log.
func (l Log) History(ctx context.Context, q Query) (h History, err error) {
	if q.Cause != "" && !slices.Contains(Causes, q.Cause) {
		return h, fault.At("cause", fault.New(fault.Invalid, "There is no cause %q. Use %s.", q.Cause, words.Or(lists.Strings(Causes))))
	}
	query := q.inStore()
	if q.Before == 0 {
		h.Draining = l.drains.matching(q)
	}
	rows, err := l.Store.Removals(ctx, query)
	if err != nil {
		return h, fmt.Errorf("read the removals in %s: %w", q.Cluster, err)
	}
	if len(rows) > pageSize {
		rows, h.Next = rows[:pageSize], rows[pageSize-1].ID
	}
	for _, row := range rows {
		r := Removal{
			Node: row.Node, Pool: row.Pool, Zone: row.Zone, Began: time.Unix(row.Began, 0).UTC(), Gone: time.Unix(row.Gone, 0).UTC(),
			Cause: Cause(row.Cause), Detail: row.Detail, Change: row.Change, BeganUnknown: row.BeganUnknown, GoneUnknown: row.GoneUnknown,
		}
		tenants, err := l.Store.Tenants(ctx, row.ID)
		if err != nil {
			return h, fmt.Errorf("read what ran on %s: %w", row.Node, err)
		}
		for _, t := range tenants {
			if t.Workload == cmp.Or(query.Workload, t.Workload) {
				r.Workloads = append(r.Workloads, Tenant{snapshot.ParseWorkloadRef(t.Workload), t.Pods})
			}
		}
		slices.SortStableFunc(r.Workloads, daemonSetsLast)
		h.Removals = append(h.Removals, r)
	}
	if err := cmp.Or(l.nameAuthors(ctx, h.Draining), l.nameAuthors(ctx, h.Removals)); err != nil {
		return h, err
	}
	gaps, err := l.Changes.History.Gaps(ctx, l.Now().Add(-Retention), l.Now())
	h.Gaps = slices.DeleteFunc(gaps, func(g history.Gap) bool { return g.Cluster != q.Cluster })
	slices.Reverse(h.Gaps)
	return h, err
}

// Add keeps some removals, all or none.
func (l Log) Add(ctx context.Context, cluster string, removals []Removal) error {
	return l.Store.Update(ctx, func(tx store.Tx) error { return add(ctx, tx, cluster, removals) })
}

func add(ctx context.Context, tx store.Tx, cluster string, removals []Removal) error {
	for _, r := range removals {
		tenants := lists.Map(r.Workloads, func(t Tenant) store.Tenant { return store.Tenant{Workload: t.String(), Pods: t.Pods} })
		row := store.Removal{
			Cluster: cluster, Node: r.Node, Pool: r.Pool, Zone: r.Zone, Began: r.Began.Unix(), Gone: r.Gone.Unix(),
			Cause: string(r.Cause), Detail: r.Detail, Change: r.Change, BeganUnknown: r.BeganUnknown, GoneUnknown: r.GoneUnknown,
		}
		if err := tx.AddRemoval(ctx, row, tenants); err != nil {
			return fmt.Errorf("record the removal of %s: %w", r.Node, err)
		}
	}
	return nil
}

// Prune forgets what is older than Retention.
func (l Log) Prune(ctx context.Context) error {
	return l.Store.Update(ctx, func(tx store.Tx) error { return tx.PruneRemovals(ctx, l.Now().Add(-Retention).Unix()) })
}
