package change

import (
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
)

// What an editor does through a View. Each is the Service's method of that name, which refuses the other roles.

func (v View) Apply(p Proposal, options ApplyOptions) (history.Change, plan.Plan, error) {
	return v.service.Apply(v.ctx, v.actor, p, options)
}

func (v View) Again(id int64) (Proposal, error) {
	if err := v.actor.MustEdit(); err != nil {
		return Proposal{}, err
	}
	return v.service.Again(v.ctx, id)
}

func (v View) Pause(id int64, why string) error   { return v.service.Pause(v.ctx, v.actor, id, why) }
func (v View) Cancel(id int64, why string) error  { return v.service.Cancel(v.ctx, v.actor, id, why) }
func (v View) Approve(id int64, why string) error { return v.service.Approve(v.ctx, v.actor, id, why) }
func (v View) Reject(id int64, why string) error  { return v.service.Reject(v.ctx, v.actor, id, why) }
func (v View) Comment(id int64, why string) error { return v.service.Comment(v.ctx, v.actor, id, why) }
func (v View) ReviewGlass(id int64, why string) error {
	return v.service.ReviewGlass(v.ctx, v.actor, id, why)
}

func (v View) Revertible(id int64) error      { return v.service.Revertible(v.ctx, id) }
func (v View) MayChange(p plan.Plan) error    { return v.service.MayChange(v.actor, p) }
func (v View) MayDiscuss(p plan.Plan) error   { return v.service.MayDiscuss(v.actor, p) }
func (v View) MayBreakGlass(p plan.Plan) bool { return v.service.MayBreakGlass(v.actor, p) }
