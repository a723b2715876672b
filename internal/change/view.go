package change

import (
	"context"
	"iter"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// View is the Service as one actor may read it. Whatever is shown to people comes through one.
type View struct {
	service *Service
	actor   auth.Actor
}

// As returns an actor's View.
func (s *Service) As(actor auth.Actor) View { return View{service: s, actor: actor} }

// Plan is Service.Plan.
func (v View) Plan(ctx context.Context, p Proposal) (plan.Plan, error) {
	planned, err := v.service.Plan(ctx, p)
	if !v.actor.SeesSensitive() {
		planned = planned.Concealed()
	}
	return planned, err
}

// Change is Service.Change.
func (v View) Change(ctx context.Context, id int64) (Change, error) {
	c, err := v.service.Change(ctx, id)
	return v.conceal([]Change{c})[0], err
}

// Search is Service.Search.
func (v View) Search(ctx context.Context, f Filter, before int64, limit int) (changes []Change, next int64, err error) {
	changes, next, err = v.service.Search(ctx, f, before, limit)
	return v.conceal(changes), next, err
}

// Export is Service.All, for auditors and admins.
func (v View) Export(ctx context.Context, f Filter) (iter.Seq2[Change, error], error) {
	return v.service.All(ctx, f), v.actor.MustAudit()
}

// Events returns the chain itself, a page at a time, for auditors and admins.
func (v View) Events(ctx context.Context, after int64, limit int) ([]store.Event, error) {
	if err := v.actor.MustAudit(); err != nil {
		return nil, err
	}
	return v.service.store.EventsAfter(ctx, after, limit)
}

// ObjectAt is Service.ObjectAt.
func (v View) ObjectAt(ctx context.Context, cluster, object string, at time.Time) (Version, error) {
	version, err := v.service.ObjectAt(ctx, cluster, object, at)
	if !v.actor.SeesSensitive() {
		version.Content = plan.Conceal(version.Content)
	}
	return version, err
}

// UnderWay is Service.UnderWay.
func (v View) UnderWay(ctx context.Context, cluster string) ([]Change, error) {
	changes, err := v.service.UnderWay(ctx, cluster)
	return v.conceal(changes), err
}

// Open is Service.Open.
func (v View) Open(ctx context.Context) ([]Change, error) {
	changes, err := v.service.Open(ctx)
	return v.conceal(changes), err
}

// Holdings is Service.Holdings. The ledgers are whole, to work out origins by; their values are not for showing.
func (v View) Holdings(ctx context.Context, cluster string) (Holdings, error) {
	h, err := v.service.Holdings(ctx, cluster)
	for i, revision := range h.Documents {
		if !v.actor.SeesSensitive() {
			h.Documents[i].Spec = plan.Conceal(revision.Spec)
		}
	}
	return h, err
}

func (v View) conceal(changes []Change) []Change {
	if v.actor.SeesSensitive() {
		return changes
	}
	for i, c := range changes {
		concealed := c.Plan().Concealed()
		changes[i].Documents, changes[i].steps = concealed.Edits, nil
		for j := range c.Targets {
			c.Targets[j].Target = concealed.Targets[j]
		}
	}
	return changes
}
