package change

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/store"
)

// Filter selects changes. Its zero value selects them all. Text is matched whole, in any case.
type Filter struct {
	Cluster string
	// Object is NodePool/default, or either half. Documents count as objects.
	Object string
	// Field is spec.limits.cpu, any start, end or segment of it, or the key of a list's entry.
	Field string
	// Person made or approved it.
	Person string
	// Outcome is a Status, or BrokeGlass.
	Outcome string
	// Words are all in its reason or its ticket.
	Words string
	// From is included and To is not.
	From, To time.Time
}

// BrokeGlass is an outcome to filter by, beside the statuses.
const BrokeGlass = "broke-glass"

func facet(name string, parts ...string) store.Facet {
	return store.Facet{Name: name, Value: strings.ToLower(strings.Join(parts, " "))}
}

// everyChange has a row for each change that has been indexed.
var everyChange = facet("all")

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}

func (f Filter) facets() (facets []store.Facet) {
	const mostWords = 10
	if f.Object != "" && f.Field != "" && strings.Contains(f.Object, "/") {
		f.Object, f.Field = "", f.Object+" "+f.Field
	}
	words := wordsOf(f.Words)
	for _, word := range words[:min(len(words), mostWords)] {
		facets = append(facets, facet("word", word))
	}
	facets = append(facets, facet("field", f.Field), facet("object", f.Object), facet("person", f.Person),
		facet("outcome", f.Outcome), facet("cluster", f.Cluster))
	return slices.DeleteFunc(facets, func(f store.Facet) bool { return f.Value == "" })
}

func (c Change) facets() []store.Facet {
	if c.ID == 0 {
		return nil
	}
	facets := []store.Facet{everyChange, facet("outcome", string(c.Status)), facet("person", c.Actor), facet("person", c.Owner)}
	facets = append(facets, facet("person", c.Approver), facet("person", c.ApproverOwner))
	if c.Glass.Reason != "" {
		facets = append(facets, facet("outcome", BrokeGlass))
	}
	for _, word := range wordsOf(c.Reason + " " + c.Ticket + " " + c.Glass.Reason) {
		facets = append(facets, facet("word", word))
	}
	object := func(name string) {
		kind, key, _ := strings.Cut(name, "/")
		facets = append(facets, facet("object", name), facet("object", kind), facet("object", key), facet("object", key[strings.LastIndex(key, "/")+1:]))
	}
	for _, edit := range c.Documents {
		object(edit.String())
	}
	for _, t := range c.Targets {
		facets = append(facets, facet("cluster", t.Cluster))
		for _, line := range t.Changes {
			object(line.Object)
			for _, name := range append(fieldParts(line.Field()), line.Entry) {
				facets = append(facets, facet("field", name), facet("field", line.Object, name))
			}
		}
	}
	slices.SortFunc(facets, func(a, b store.Facet) int { return strings.Compare(a.Name+a.Value, b.Name+b.Value) })
	return slices.DeleteFunc(slices.Compact(facets), func(f store.Facet) bool { return f != everyChange && f.Value == "" })
}

// fieldParts lists a field's name, every start and end of it, and each of its segments.
func fieldParts(field string) []string {
	parts := append(strings.FieldsFunc(field, func(r rune) bool { return strings.ContainsRune(".[]", r) }), field)
	for i, r := range field {
		switch r {
		case '.':
			parts = append(parts, field[:i], field[i+1:])
		case '[':
			parts = append(parts, field[:i])
		}
	}
	return parts
}

func reindex(ctx context.Context, tx store.Tx, before, after Change) (err error) {
	had, has := map[store.Facet]bool{}, after.facets()
	for _, f := range before.facets() {
		had[f] = true
	}
	for _, f := range has {
		if !had[f] {
			err = errors.Join(err, tx.AddFacets(ctx, after.ID, f))
		}
		delete(had, f)
	}
	for f := range had {
		err = errors.Join(err, tx.RemoveFacet(ctx, after.ID, f))
	}
	return err
}

// indexEarlier indexes the changes of a database from before there was an index, the newest first.
func (s *Service) indexEarlier(ctx context.Context) error {
	last, err := s.store.LastChange(ctx)
	if err != nil {
		return err
	}
	if first, _, err := s.store.ChangesWith(ctx, []store.Facet{everyChange}, 1, 1, 1); err != nil || len(first) > 0 {
		return err
	}
	for id := last; id > 0 && err == nil; id-- {
		err = s.store.Update(ctx, func(tx store.Tx) error {
			events, err := tx.ChangeEvents(ctx, id, id)
			c, foldErr := foldAll(events)
			return errors.Join(err, foldErr, tx.AddFacets(ctx, id, c.facets()...))
		})
	}
	return err
}

// Search returns up to limit changes, newest first, with ids below before. A before of 0 starts at the newest.
// next is the before of the following page, or 0 after the last. A page before the last may be short, or empty.
func (s *Service) Search(ctx context.Context, f Filter, before int64, limit int) (changes []Change, next int64, err error) {
	if outcome := Status(strings.ToLower(f.Outcome)); outcome != "" && outcome != BrokeGlass && !slices.Contains(Statuses, outcome) {
		return nil, 0, fault.At("outcome", fault.New(fault.Invalid, "%q is not an outcome. Use one of %v, or %s.", f.Outcome, Statuses, BrokeGlass))
	}
	first, last, err := s.span(ctx, f, before)
	if err != nil {
		return nil, 0, err
	}
	facets := f.facets()
	if len(facets) == 0 { // Ids have no gaps, so the whole history is read without the index.
		if from := last - int64(limit) + 1; from > first {
			first, next = from, from
		}
		changes, err = s.changes(ctx, first, last)
		return changes, next, err
	}
	ids, next, err := s.store.ChangesWith(ctx, facets, first, last, limit+1)
	if len(ids) > limit {
		ids, next = ids[:limit], ids[limit-1]
	}
	changes = []Change{}
	for _, id := range ids {
		c, err := s.Change(ctx, id)
		if err != nil {
			return nil, 0, err
		}
		changes = append(changes, c)
	}
	return changes, next, err
}

// span turns a filter's dates into ids, which are in the order of time.
func (s *Service) span(ctx context.Context, f Filter, before int64) (first, last int64, err error) {
	first, end := int64(1), int64(math.MaxInt64)
	if last, err = s.store.LastChange(ctx); err == nil && !f.From.IsZero() {
		first, err = s.store.FirstChangeFrom(ctx, eventIntent, f.From)
	}
	if err == nil && !f.To.IsZero() {
		end, err = s.store.FirstChangeFrom(ctx, eventIntent, f.To)
	}
	if before > 0 {
		end = min(end, before)
	}
	return first, min(last, end-1), err
}

// History is Search without a filter.
func (s *Service) History(ctx context.Context, before int64, limit int) (changes []Change, next int64, err error) {
	return s.Search(ctx, Filter{}, before, limit)
}
