package change

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/visible"
)

// View is the Service as one actor may read it. For a viewer it applies the allow-list, which
// snapshots and ledgers do not pass by themselves. A new method passes its result through filtered, unless that is a Plan or a Change.
type View struct {
	service *Service
	actor   auth.Actor
}

// As returns an actor's View.
func (s *Service) As(actor auth.Actor) View { return View{service: s, actor: actor} }

// filtered takes the quoted text, and every tree, out of what a viewer gets.
func filtered[T any](v View, value T) T {
	if v.actor.SeesSensitive() {
		return value
	}
	return visible.Copy(value)
}

// Object returns some or all of an object's members. name is its kind, or Kind/name.
func (v View) Object(name string, body tree.Value) tree.Value {
	if v.actor.SeesSensitive() {
		return body
	}
	return visible.Object(name).Conceal(body)
}

// Plan is Service.Plan. The proposal's base may have documents too.
func (v View) Plan(ctx context.Context, p Proposal) (plan.Plan, error) {
	p.forViewer = !v.actor.SeesSensitive()
	planned, err := v.service.Plan(ctx, p)
	if p.forViewer {
		return planner.Concealed(planned, err)
	}
	return planned, err
}

// Change is Service.Change.
func (v View) Change(ctx context.Context, id int64) (history.Change, error) {
	c, err := v.service.History.Change(ctx, id)
	return v.conceal([]history.Change{c})[0], err
}

// Search is Service.Search. The index has the keys of hidden entries too, so a viewer's matches are checked again.
func (v View) Search(ctx context.Context, f history.Filter, before int64, limit int) (changes []history.Change, next int64, err error) {
	for {
		changes, next, err = v.service.History.Search(ctx, f, before, limit)
		found := len(changes)
		changes = v.conceal(changes)
		if f.Field != "" && !v.actor.SeesSensitive() {
			changes = slices.DeleteFunc(changes, func(c history.Change) bool { return !c.HasField(f) })
		}
		// An empty page with another after it would tell of a match.
		if err != nil || next == 0 || found == 0 || len(changes) > 0 {
			return changes, next, err
		}
		before = next
	}
}

// Export is Service.All, for auditors and admins.
func (v View) Export(ctx context.Context, f history.Filter) (iter.Seq2[history.Change, error], error) {
	return v.service.History.All(ctx, f), v.actor.MustAudit()
}

// Events returns the chain itself, a page at a time, for auditors and admins.
func (v View) Events(ctx context.Context, after int64, limit int) ([]store.Event, error) {
	if err := v.actor.MustAudit(); err != nil {
		return nil, err
	}
	return v.service.store.EventsAfter(ctx, after, limit)
}

// ObjectAt is Service.ObjectAt.
func (v View) ObjectAt(ctx context.Context, cluster, object string, at time.Time) (history.Version, error) {
	version, err := v.service.History.ObjectAt(ctx, cluster, object, at)
	seen := filtered(v, version)
	seen.Content = v.Object(object, version.Content)
	return seen, err
}

// UnderWay is Service.UnderWay.
func (v View) UnderWay(ctx context.Context, cluster string) ([]history.Change, error) {
	changes, err := v.service.History.UnderWay(ctx, cluster)
	return v.conceal(changes), err
}

// Open is Service.Open.
func (v View) Open(ctx context.Context) ([]history.Change, error) {
	changes, err := v.service.History.Open(ctx)
	return v.conceal(changes), err
}

// Temporaries is Service.Temporaries.
func (v View) Temporaries(ctx context.Context) ([]Temporary, error) {
	all, err := v.service.Temporaries(ctx)
	return filtered(v, all), err
}

// Holdings is Service.Holdings. The ledgers are whole, to work out origins by; their values are not for showing.
func (v View) Holdings(ctx context.Context, cluster string) (planner.Holdings, error) {
	h, err := v.service.History.Holdings(ctx, cluster)
	for i, revision := range h.Documents {
		if !v.actor.SeesSensitive() {
			h.Documents[i].Spec = visible.Document(revision.Kind).Conceal(revision.Spec)
		}
	}
	return h, err
}

func (v View) conceal(changes []history.Change) []history.Change {
	if v.actor.SeesSensitive() {
		return changes
	}
	for i, c := range changes {
		changes[i] = c.Concealed()
	}
	return changes
}
