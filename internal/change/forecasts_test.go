package change_test

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// idleRig has a pool that does not consolidate, and a clock that runs on from the fixture's time.
func (s server) idleRig(t *testing.T) *rig {
	r, ahead := s.rig(t, `spec: {disruption: {consolidateAfter: Never}}`), time.Until(fixture.Now)
	r.config.Now = func() time.Time { return time.Now().Add(ahead) }
	r.Service = change.New(r.config)
	return r
}

// awaitActual waits until a change has a forecast, and what has come of it is as wanted.
func (r *rig) awaitActual(id int64, holds func(plan.Actual) bool) (target history.Target) {
	r.t.Helper()
	Eventually(r.t, func() error {
		c, err := r.History.Change(r.t.Context(), id)
		Check(r.t, err)
		Check(r.t, r.History.AddForecasts(r.t.Context(), c))
		target = c.Targets[0]
		return Unless(target.Actual != nil && holds(*target.Actual), "what happened is %+v", target.Actual)
	})
	return target
}

// awaitIdleKarpenter waits for the final figures, which must allow for a Karpenter that looks again only after five minutes.
func (r *rig) awaitIdleKarpenter(id int64) history.Target {
	r.t.Helper()
	time.Sleep(5 * time.Minute) // on the bubble's clock
	if r.awaitActual(id, begun).Actual.Closed {
		r.t.Error("the figures are final before Karpenter had to start")
	}
	return r.awaitActual(id, closed)
}

// removeNode does what Karpenter would.
func (r *rig) removeNode(name string) {
	claim := plan.ObjectRef{APIVersion: "karpenter.sh/v1", Resource: "nodeclaims"}
	Check(r.t, r.Resource(claim).Delete(r.t.Context(), name+"-claim", metav1.DeleteOptions{}))
	Check(r.t, r.Resource(plan.ObjectRef{APIVersion: "v1", Resource: "nodes"}).Delete(r.t.Context(), name, metav1.DeleteOptions{}))
}

func begun(plan.Actual) bool    { return true }
func closed(a plan.Actual) bool { return a.Closed }

func TestAForecastIsSetBesideWhatHappens(t *testing.T) {
	t.Parallel()
	const consolidates = `consolidateAfter: 0s`

	run(t, "the cluster settles as foreseen", func(t *testing.T, s server) {
		r := s.idleRig(t)
		c := r.apply(r.put("o", consolidates))
		if c.Targets[0].Forecast != nil {
			t.Error("the apply has waited for the forecast")
		}
		Background(t, r.Run)
		if got := r.awaitActual(c.ID, begun); got.Forecast.After.Nodes.Likely != 0 || got.Actual.Nodes != 2 || got.Actual.Remaining(r.config.Now()) == "" {
			t.Errorf("%s; so far %+v", got.Forecast.Summary, got.Actual)
		}
		r.removeNode(r.name + "-a")
		r.awaitActual(c.ID, func(a plan.Actual) bool { return a.Nodes == 1 && !a.Closed })
		r.removeNode(r.name + "-b")
		got := r.awaitActual(c.ID, closed)
		if !got.Forecast.Holds(got.Actual.Size) || got.Actual.Unsettled || got.Actual.Took() <= 0 {
			t.Errorf("%s; what happened is %+v", got.Forecast.Summary, got.Actual)
		}

		var later fixture.Cluster
		later.Host("later", "a")
		r.Fill(t, r.cluster, &later)
		r.awaitActual(r.apply(r.put("o", consolidates+", weight: 5")).ID, closed)
		if after := r.awaitActual(c.ID, closed).Actual; after.Nodes != 0 || len(after.Meanwhile) > 0 {
			t.Errorf("the final figures have changed to %+v", after)
		}
	})

	run(t, "it does not", func(t *testing.T, s server) {
		r := s.idleRig(t)
		Background(t, r.Run)
		got := r.awaitIdleKarpenter(r.apply(r.put("o", consolidates)).ID)
		if got.Forecast.Holds(got.Actual.Size) {
			t.Errorf("%s holds %+v", got.Forecast.Summary, got.Actual)
		}
	})

	run(t, "a roll has its remaining time", func(t *testing.T, s server) {
		r := s.idleRig(t)
		Background(t, r.Run)
		got, now := r.awaitActual(r.apply(r.put("o", `labels: {a: b}`)).ID, begun), r.config.Now()
		if left := got.Remaining(now); !strings.HasSuffix(left, " left") || got.Remaining(now.Add(time.Hour)) != "" {
			t.Errorf("%q of a roll that is %s; %+v", left, got.Rollout.State, got.Actual)
		}
	})

	run(t, "a pod is between nodes as the last one goes", func(t *testing.T, s server) {
		r := s.idleRig(t)
		Background(t, r.Run)
		c := r.apply(r.put("o", consolidates))
		r.awaitActual(c.ID, begun)
		r.removeNode(r.name + "-a")
		r.awaitActual(c.ID, func(a plan.Actual) bool { return a.Nodes == 1 }) // The other seems empty, and next to go.
		var arrived fixture.Cluster
		arrived.Pod(r.name+"-b", fixture.Pod{})
		r.Fill(t, r.cluster, &arrived)
		since := time.Now()
		if r.awaitActual(c.ID, closed); time.Since(since) > 2*time.Minute {
			t.Errorf("it has waited %s for a node that stays", time.Since(since))
		}
	})

	run(t, "a workload and another change come meanwhile", func(t *testing.T, s server) {
		r := s.idleRig(t)
		Background(t, r.Run)
		first := r.apply(r.put("o", consolidates))
		r.awaitActual(first.ID, begun)
		var more fixture.Cluster
		more.Pod(r.name+"-a", fixture.Pod{})
		r.Fill(t, r.cluster, &more)
		second := r.apply(r.put("o", consolidates+", weight: 5"))
		got := r.awaitIdleKarpenter(first.ID)
		if got.Actual.Load.Since(got.Forecast.Load) == "" || len(got.Actual.Meanwhile) != 1 || got.Actual.Meanwhile[0] != second.ID {
			t.Errorf("got %+v", got.Actual)
		}
	})
}
