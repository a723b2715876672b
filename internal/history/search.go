package history

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// Filter selects changes. Its zero value selects them all. Text is matched whole, in any case.
type Filter struct {
	Cluster string
	// Object is NodePool/default, or either half. Documents count as objects.
	Object string
	// Field is spec.limits.cpu, any start, end or segment of it, or the key of a list's entry.
	Field string
	// Person made, approved, rejected or reviewed it.
	Person string
	// Outcome is one of Outcomes.
	Outcome string
	// Words are all in its reason or its ticket.
	Words string
	// From is included and To is not. A change is found on each day that it took effect, or without one, on that of its request.
	From, To time.Time
}

// BrokeGlass is an outcome to filter by, beside the statuses.
const BrokeGlass = "broke-glass"

// Outcomes lists what a change can be filtered by. Rejected takes in the withdrawn and the lapsed, as the status does.
func Outcomes() []string {
	return append(lists.Strings(Statuses), string(Withdrawn), string(Lapsed), BrokeGlass)
}

func (f Filter) dates(c Change) bool {
	return slices.ContainsFunc(append(c.effects(), c.Date()), func(t time.Time) bool { return !t.Before(f.From) && (f.To.IsZero() || t.Before(f.To)) })
}

func (f Filter) facets() (facets []store.Facet) {
	const mostWords = 10
	if f.Object != "" && f.Field != "" && strings.Contains(f.Object, "/") {
		f.Object, f.Field = "", f.Object+" "+f.Field
	}
	given := wordsOf(f.Words)
	for _, word := range given[:min(len(given), mostWords)] {
		facets = append(facets, facet("word", word))
	}
	facets = append(facets, facet("field", f.Field), facet("object", f.Object), facet("person", f.Person),
		facet("outcome", f.Outcome), facet("cluster", f.Cluster))
	return slices.DeleteFunc(facets, func(f store.Facet) bool { return f.Value == "" })
}

// Search returns up to limit changes, newest first, with ids below before. A before of 0 starts at the newest.
// next is the before of the following page, or 0 after the last. A page before the last may be short, or empty.
func (l *Log) Search(ctx context.Context, f Filter, before int64, limit int) (changes []Change, next int64, err error) {
	if f.Outcome != "" && !slices.Contains(Outcomes(), strings.ToLower(f.Outcome)) {
		return nil, 0, fault.At("outcome", fault.New(fault.Invalid, "%q is not an outcome. Use %s.", f.Outcome, words.Or(Outcomes())))
	}
	first, last, err := l.span(ctx, f, before)
	if err != nil {
		return nil, 0, err
	}
	changes, next, err = l.requestedIn(ctx, f.facets(), first, last, limit)
	if err != nil {
		return nil, 0, err
	}
	changes = slices.DeleteFunc(changes, func(c Change) bool { return !f.dates(c) })
	if next != 0 || f.From.IsZero() {
		return changes, next, nil
	}
	earlier, err := l.requestedEarlier(ctx, f, min(first, last+1))
	changes = append(changes, earlier...)
	if len(changes) > limit {
		changes, next = changes[:limit], changes[limit-1].ID
	}
	return changes, next, err
}

func (l *Log) requestedIn(ctx context.Context, facets []store.Facet, first, last int64, limit int) (changes []Change, next int64, err error) {
	if len(facets) == 0 { // Ids have no gaps, so the whole history is read without the index.
		if from := last - int64(limit) + 1; from > first {
			first, next = from, from
		}
		changes, err = l.changes(ctx, first, last)
		return changes, next, err
	}
	ids, next, err := l.Store.ChangesWith(ctx, facets, first, last, limit+1)
	if len(ids) > limit {
		ids, next = ids[:limit], ids[limit-1]
	}
	changes, readErr := lists.TryMap(ids, func(id int64) (Change, error) { return l.Change(ctx, id) })
	return changes, next, cmp.Or(err, readErr)
}

// requestedEarlier returns the changes below an id that waited, for approval or a wave, and took effect in the filter's period.
func (l *Log) requestedEarlier(ctx context.Context, f Filter, below int64) (changes []Change, err error) {
	end := int64(math.MaxInt64)
	if !f.To.IsZero() {
		end = f.To.Unix() + 1
	}
	delayed, err := l.Store.FacetsBetween(ctx, delayedFacet, sortable(f.From.Unix()), sortable(end))
	slices.SortFunc(delayed, func(a, b store.Faceted) int { return cmp.Compare(b.Change, a.Change) })
	for i, found := range delayed {
		if found.Change >= below || i > 0 && found.Change == delayed[i-1].Change {
			continue
		}
		c, err := l.Change(ctx, found.Change)
		if err != nil {
			return nil, err
		}
		if f.dates(c) && sets.New(c.facets()...).HasAll(f.facets()...) {
			changes = append(changes, c)
		}
	}
	return changes, err
}

// span returns the ids of the changes that were asked for in a filter's period. Ids are in the order of time.
func (l *Log) span(ctx context.Context, f Filter, before int64) (first, last int64, err error) {
	first, end := int64(1), int64(math.MaxInt64)
	last, err = l.Store.LastChange(ctx)
	if err == nil && !f.From.IsZero() {
		first, err = l.Store.FirstChangeFrom(ctx, eventIntent, f.From)
	}
	if err == nil && !f.To.IsZero() {
		end, err = l.Store.FirstChangeFrom(ctx, eventIntent, f.To)
	}
	if before > 0 {
		end = min(end, before)
	}
	return first, min(last, end-1), err
}
