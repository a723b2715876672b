package timeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// Reader reads a cluster's timeline for one person.
type Reader struct {
	Log
	Changes change.View
	Cluster *snapshot.Snapshot
}

// reading is one query being answered.
type reading struct {
	Reader
	Query
	window
	// first is when the cluster was first sampled, or now.
	first time.Time
	// pools are the scope's. They are nil for the cluster.
	pools []string
}

func (r Reader) begin(ctx context.Context, q Query) (_ reading, err error) {
	now, cluster := r.Now(), store.Series{Cluster: r.Cluster.Cluster}
	read := reading{Reader: r, Query: q, first: now.Truncate(time.Minute)}
	for _, t := range tiers {
		first, err := r.Store.FirstSample(ctx, cluster, seconds(t.step))
		if err != nil {
			return read, fmt.Errorf("read the timeline of %s: %w", cluster.Cluster, err)
		}
		if first != 0 && first < read.first.Truncate(t.step).Unix() { // Within its step, a finer tier knows better.
			read.first = moment(first)
		}
	}
	switch {
	case q.Pool != "":
		read.pools = []string{q.Pool}
	case q.Workload.Name != "":
		read.Workload = r.Cluster.Resolve(q.Workload)
		read.pools = poolsOf(r.Cluster, read.Workload)
	}
	read.window, err = q.windowOf(now, read.first)
	return read, err
}

// Check refuses a scope that the cluster does not have and never had, whose empty timeline would pass for a quiet one.
func (r Reader) Check(ctx context.Context, s Scope) error {
	field, name, exists := "pool", s.Pool, r.Cluster.Pool(s.Pool) != nil
	if s.Workload.Name != "" {
		ref := r.Cluster.Resolve(s.Workload)
		field, name = "workload", ref.String()
		for t := range r.Cluster.Tallies() {
			exists = exists || t.WorkloadRef == ref
		}
	}
	if exists || s == (Scope{}) {
		return nil
	}
	recorded, err := r.Store.HasSeries(ctx, store.Series{Cluster: r.Cluster.Cluster, Subject: name})
	if err != nil || recorded {
		return err
	}
	return fault.At(field, fault.New(fault.Invalid, "There is no record of the %s %s. Check the name.", field, strings.Replace(name, "//", "/", 1)))
}

// subject is empty unless the scope is a workload.
func (r reading) subject() string {
	if r.Workload.Name == "" {
		return ""
	}
	return r.Workload.String()
}

func (r reading) happenings(span store.Span) store.HappeningQuery {
	return store.HappeningQuery{Cluster: r.Cluster.Cluster, Span: span, Pools: r.pools, Workload: r.subject(), PoolKind: string(LaunchFailure)}
}

func (r reading) gone(span store.Span) store.GoneQuery {
	return store.GoneQuery{Cluster: r.Cluster.Cluster, Span: span, Pool: r.Pool, Workload: r.subject()}
}

// mostChanges bounds those that one search reads, since each is put together from its events.
const mostChanges = 100

// changes lists those that took effect in a span, the newest first. If there are too many, it has all only since whole.
func (r reading) changes(span store.Span) (events []Event, whole time.Time, _ error) {
	for _, object := range r.objects() {
		filter := history.Filter{Cluster: r.Cluster.Cluster, Object: object, From: moment(span.From), To: moment(span.To).Add(mostLag)}
		found, next, err := r.Changes.Search(filter, 0, mostChanges)
		if err != nil {
			return nil, whole, fmt.Errorf("read the changes in %s: %w", filter.Cluster, err)
		}
		if next != 0 && len(found) > 0 && found[len(found)-1].Time.After(whole) {
			whole = found[len(found)-1].Time
		}
		events = append(events, lists.Pick(found, func(c history.Change) (Event, bool) {
			e := changeEvent(c, *c.In(filter.Cluster))
			return e, !e.Time.Before(filter.From) && e.Time.Before(moment(span.To))
		})...)
	}
	slices.SortStableFunc(events, newestFirst)
	return lists.DistinctBy(events, func(e Event) int64 { return e.Change }), whole, nil
}

// objects are those whose changes bear on the scope. For the cluster that is "", which finds all.
func (r reading) objects() (objects []string) {
	if r.Scope == (Scope{}) {
		return []string{""}
	}
	if w := r.Workload; w.Name != "" {
		objects = append(objects, snapshot.BareKind(w.Kind)+"/"+w.Namespace+"/"+w.Name)
	}
	const most = 5
	for _, name := range r.pools[:min(len(r.pools), most)] {
		objects = append(objects, snapshot.PoolKind+"/"+name)
		if pool := r.Cluster.Pool(name); pool != nil {
			objects = append(objects, pool.ClassKey())
		}
	}
	return lists.Distinct(objects)
}
