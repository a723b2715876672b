package plan_test

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/plan"
)

func TestARolloutClosesWhicheverKindsFollowIt(t *testing.T) {
	now := time.Now()
	for name, test := range map[string]struct {
		rollout         plan.Rollout
		settled, closed bool
	}{
		"nothing to follow":     {plan.Rollout{}, true, true},
		"a pod that starts":     {plan.Rollout{Takeover: plan.Progress{State: plan.Starting}}, false, false},
		"settings to take back": {plan.Rollout{Takeover: plan.Progress{State: plan.Broken, Undo: "AutoscalerProfile"}}, true, false},
		"replicas that move":    {plan.Rollout{Placement: plan.Progress{State: plan.Starting}}, false, false},
		"replicas in place":     {plan.Rollout{Placement: plan.Progress{State: plan.Confirmed}}, true, true},
		"nodes that are unseen": {plan.Rollout{Watched: true}, false, false},
		"nodes that roll":       {plan.Rollout{State: plan.Rolling}, false, false},
		"nodes that may yet go": {plan.Rollout{State: plan.NothingToRoll, Finished: now, Watched: true}, true, false},
	} {
		if got := test.rollout.Concluded(now); got.Closed != test.closed || got.Settled.IsZero() == test.settled {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAStallIsSummedUpWithoutKarpentersMessage(t *testing.T) {
	r := plan.Rollout{State: plan.Stalled, StalledOn: []string{"n1: Pod a has nowhere to go. Karpenter says: Not all pods would schedule", "n2: The same."}}
	if got, want := r.Trouble(), "The rollout has stalled. n1: Pod a has nowhere to go."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
