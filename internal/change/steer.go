package change

import (
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
)

// Pause keeps a change's next wave from starting. The clusters that have been written go on rolling.
func (v View) Pause(id int64, why string) error {
	return v.steer(id, history.Staged{Stage: history.Paused, Why: why}, history.Change.Running)
}

// Cancel ends a change where it is. What has been written stays, until the change is reverted.
func (v View) Cancel(id int64, why string) error {
	return v.steer(id, history.Staged{Stage: history.Cancelled, Why: why}, func(c history.Change) bool { return c.Stage.Open() })
}

func (v View) steer(id int64, to history.Staged, allowed func(history.Change) bool) error {
	return v.act(id, to.Why, func(c history.Change, why string) ([]store.Event, error) {
		to.Why = why
		switch {
		case c.Stage == to.Stage: // a second click
			return nil, nil
		case !allowed(c) && c.Awaited():
			return nil, fault.New(fault.Conflict, "Change %d has been exported. Revert it to withdraw it.", c.ID)
		case !allowed(c):
			return nil, fault.New(fault.Conflict, "Change %d cannot be %s: it has no wave that is about to start.", c.ID, to.Stage)
		default:
			return []store.Event{to.Event(c.ID, v.actor)}, nil
		}
	})
}
