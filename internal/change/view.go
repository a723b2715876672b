package change

import (
	"context"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/plan"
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

// History is Service.History.
func (v View) History(ctx context.Context, before int64, limit int) (changes []Change, next int64, err error) {
	changes, next, err = v.service.History(ctx, before, limit)
	return v.conceal(changes), next, err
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
