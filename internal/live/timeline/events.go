package timeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// Kind is a kind of Event.
type Kind string

// The kinds.
const (
	Change        Kind = "change"
	Scaling       Kind = "scaling"
	LaunchFailure Kind = "launch-failure"
	Launch        Kind = "launch"
	Removal       Kind = "removal"
)

// Kinds lists them, causes before their effects.
var Kinds = []Kind{Change, Scaling, LaunchFailure, Launch, Removal}

// Compare orders as Kinds does.
func (k Kind) Compare(other Kind) int { return slices.Index(Kinds, k) - slices.Index(Kinds, other) }

// Event is a change, a scaling, or the like launches, failures or removals of one minute.
type Event struct {
	Time time.Time `json:"time"`
	Kind Kind      `json:"kind"`
	// Count is of the nodes or the failures. It is 1 for the other kinds.
	Count int      `json:"count"`
	Pools []string `json:"pools,omitempty"`
	// Nodes are the first few.
	Nodes    []string             `json:"nodes,omitempty"`
	Workload snapshot.WorkloadRef `json:"workload,omitzero"`
	Cause    removal.Cause        `json:"cause,omitempty"`
	// Change is the change itself, or the one that drifted the removed nodes.
	Change int64  `json:"change,omitempty"`
	Detail string `json:"detail"`
	// Created are the objects that a change made, whose fields are left out.
	Created []string `json:"created,omitempty"`
	// Actor, Outside and Fields are a change's. Fields are the first few, of FieldCount.
	Actor      string        `json:"actor,omitempty"`
	Outside    bool          `json:"outside,omitempty"`
	Fields     []plan.Change `json:"fields,omitempty"`
	FieldCount int           `json:"fieldCount,omitempty"`
}

// Events is a page of them, the newest first.
type Events struct {
	Items []Event `json:"items"`
	// Next is set if there are older ones.
	Next time.Time `json:"next,omitzero"`
}

const (
	pageSize  = 40
	mostNamed = 3
	// A page reads fewRows of launches and of removals, or mostRows if one minute has more.
	fewRows, mostRows = 400, 20_000
)

func newestFirst(a, b Event) int {
	return cmp.Or(b.Time.Compare(a.Time), b.Kind.Compare(a.Kind), cmp.Compare(b.Change, a.Change), cmp.Compare(a.Cause, b.Cause), slices.Compare(a.Pools, b.Pools))
}

// Events lists those of the span that Chart gives for the same query.
func (r Reader) Events(ctx context.Context, q Query) (Events, error) {
	read, err := r.begin(ctx, q)
	if err != nil {
		return Events{}, err
	}
	span := read.Span
	if !q.Before.IsZero() {
		span.To = min(span.To, q.Before.Unix())
	}
	changes, changesWhole, changesErr := read.changeEvents(span)
	happened, happenedWhole, happenedErr := newest(func(limit int) ([]Event, error) { return read.happeningEvents(ctx, span, limit) })
	gone, goneWhole, goneErr := newest(func(limit int) ([]Event, error) { return read.removalEvents(ctx, span, limit) })
	if err := cmp.Or(changesErr, happenedErr, goneErr); err != nil {
		return Events{}, fmt.Errorf("read the events of %s: %w", r.Cluster.Cluster, err)
	}
	return pageOf(slices.Concat(changes, happened, gone), latest(changesWhole, happenedWhole, goneWhole)), nil
}

// newest merges the events of at least one whole minute. If there are more than it has read, it has all only since whole.
func newest(read func(limit int) ([]Event, error)) (events []Event, whole time.Time, err error) {
	limit := fewRows
	events, err = read(limit)
	if len(events) == limit && events[0].Time.Sub(events[limit-1].Time) < time.Minute {
		limit = mostRows
		events, err = read(limit)
	}
	if len(events) == limit {
		whole = events[limit-1].Time
	}
	return merge(events), whole, err
}

// pageOf ends on a whole minute, so that no event is split. Before whole, if that is set, some events are missing.
func pageOf(events []Event, whole time.Time) Events {
	slices.SortStableFunc(events, newestFirst)
	page := Events{Items: append([]Event{}, events...)}
	if !whole.IsZero() && len(events) > 0 {
		page.Next = earliest(whole.Truncate(time.Minute).Add(time.Minute), events[0].Time.Truncate(time.Minute))
	}
	if len(events) > pageSize {
		page.Next = latest(page.Next, events[pageSize-1].Time.Truncate(time.Minute))
	}
	page.Items = slices.DeleteFunc(page.Items, func(e Event) bool { return e.Time.Before(page.Next) })
	if whole.IsZero() && len(page.Items) == len(events) {
		page.Next = time.Time{}
	}
	return page
}

func (r reading) wants(kind Kind) bool {
	return (r.Kind == "" || r.Kind == kind) && (r.Cause == "" || kind == Removal)
}

func (r reading) changeEvents(span store.Span) ([]Event, time.Time, error) {
	if !r.wants(Change) {
		return nil, time.Time{}, nil
	}
	return r.changes(span)
}

// mostLag bounds how long before its record an outside edit is placed. Its own time keeps it before its effects, unless a clock is wrong.
const mostLag = 10 * time.Second

func changeEvent(c history.Change, t history.Target) Event {
	created := c.CreatedIn(t.Cluster)
	t.Changes = lists.Filter(t.Changes, func(line plan.Change) bool { return !slices.Contains(created, line.Object) })
	at := t.TookEffect().UTC().Truncate(time.Second) // as the other events are, or it would seem to follow those of its own second
	if lag := at.Sub(c.EditedAt); 0 < lag && lag <= mostLag {
		at = c.EditedAt.UTC()
	}
	return Event{
		Time: at, Kind: Change, Count: 1, Change: c.ID, Detail: c.Reason, Actor: cmp.Or(string(c.Source.Tool), c.Actor),
		Outside: c.Status == history.External, Fields: t.Changes[:min(len(t.Changes), mostNamed)], FieldCount: len(t.Changes), Created: created,
	}
}

func (r reading) happeningEvents(ctx context.Context, span store.Span, limit int) ([]Event, error) {
	if !slices.ContainsFunc([]Kind{Scaling, LaunchFailure, Launch}, r.wants) {
		return nil, nil
	}
	query := r.happenings(span)
	query.Kind = string(r.Kind)
	rows, err := r.Store.Happenings(ctx, query, limit)
	return lists.Map(rows, func(h store.Happening) Event {
		e := Event{Time: moment(h.Time), Kind: Kind(h.Kind), Count: 1, Pools: h.Pools, Detail: h.Detail}
		switch e.Kind {
		case Launch:
			e.Nodes = []string{h.Subject}
		case Scaling:
			e.Workload = snapshot.ParseWorkloadRef(h.Subject)
		default:
		}
		return e
	}), err
}

func (r reading) removalEvents(ctx context.Context, span store.Span, limit int) ([]Event, error) {
	if !r.wants(Removal) {
		return nil, nil
	}
	query := r.gone(span)
	query.Cause = string(r.Cause)
	rows, err := r.Store.Gone(ctx, query, limit)
	return lists.Map(rows, func(g store.Removal) Event {
		if g.GoneUnknown {
			g.Detail += " It was removed earlier, while Berth was not watching."
		}
		return Event{
			Time: moment(g.Gone), Kind: Removal, Count: 1, Pools: strings.Fields(g.Pool), Nodes: []string{g.Node},
			Cause: removal.Cause(g.Cause), Change: g.Change, Detail: g.Detail,
		}
	}), err
}

// merge makes one event of those of a minute that have the same kind, pool and cause. It has the newest's time and detail; launches list their types.
func merge(events []Event) []Event {
	type likeness struct {
		minute, change int64
		kind           Kind
		cause          removal.Cause
		subject        string
	}
	keyOf := func(e Event) likeness {
		if e.Kind == Scaling {
			return likeness{minute: e.Time.Unix(), kind: e.Kind, subject: e.Workload.String()}
		}
		return likeness{e.Time.Unix() / 60, e.Change, e.Kind, e.Cause, strings.Join(e.Pools, " ")}
	}
	groups := lists.GroupBy(events, keyOf)
	return lists.Map(lists.DistinctBy(events, keyOf), func(e Event) Event {
		group := groups[keyOf(e)]
		e.Count = len(group)
		for _, other := range group[1:min(len(group), mostNamed)] {
			e.Nodes = append(e.Nodes, other.Nodes...)
		}
		if e.Kind == Launch {
			e.Detail = typesOf(group)
		}
		return e
	})
}

// typesOf is "3 m7g.large spot and 1 c7g.large on-demand".
func typesOf(launches []Event) string {
	byType := lists.GroupBy(launches, func(e Event) string { return cmp.Or(e.Detail, "of an unknown type") })
	types := slices.SortedFunc(maps.Keys(byType), func(a, b string) int { return cmp.Or(len(byType[b])-len(byType[a]), cmp.Compare(a, b)) })
	return words.And(lists.Map(types, func(t string) string { return fmt.Sprint(len(byType[t]), " ", t) })) + "."
}
