package change_test

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// ruled gives a cluster settings without a document.
type ruled struct {
	change.Backend
	settings *atomic.Pointer[snapshot.Settings]
}

func (r ruled) Snapshot() *snapshot.Snapshot {
	s := *r.Backend.Snapshot()
	s.Settings = *r.settings.Load()
	return &s
}

// production is the second cluster, with the rules that it has.
type production struct {
	server
	settings *atomic.Pointer[snapshot.Settings]
}

func TestWaves(t *testing.T) {
	t.Parallel()
	approver := editor
	approver.Name = "approver"

	// start has the pool in both clusters, and the service running. Writes to prod go through onWrite.
	start := func(t *testing.T, first server, onWrite func(plan.ObjectRef, func() error) error) (*rig, production) {
		r, prod := first.rig(t), production{connect(t, "prod", memory.Start(t)), &atomic.Pointer[snapshot.Settings]{}}
		prod.rig(t)
		prod.settings.Store(&snapshot.Settings{})
		r.config.Backends = append(r.config.Backends, ruled{interfering{prod.cluster, onWrite}, prod.settings})
		r.Service = change.New(r.config)
		Background(t, r.Run)
		return r, prod
	}
	pass := func(_ plan.ObjectRef, write func() error) error { return write() }
	reaches := func(r *rig, id int64, stage history.Stage, status history.Status, why string) {
		r.t.Helper()
		Eventually(r.t, func() error {
			c, err := r.History.Change(context.Background(), id)
			Check(r.t, err)
			return Unless(c.Stage == stage && c.Status == status && strings.Contains(c.Why, why), "it is %s, %s: %s", c.Stage, c.Status, c.Why)
		})
	}
	begin := func(r *rig, members string, soak *time.Duration) history.Change {
		inWaves := change.ApplyOptions{Reason: "because", AcknowledgeAll: true, Waves: [][]string{{"test"}, {"prod"}}, Soak: soak}
		c, _, err := r.Apply(r.t.Context(), editor, r.put(r.name, "clusters: [test, prod], "+members), inWaves)
		Check(r.t, err)
		return c
	}

	run(t, "a stall halts it and going on takes a warning", func(t *testing.T, first server) {
		r, prod := start(t, first, pass)
		var stuck fixture.Cluster
		stuck.Pool(r.name)
		stuck.Node(fixture.Node{Name: r.name + "-b", Pool: r.name, Zone: "b"},
			fixture.Pod{Patch: `metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}`})
		first.Fill(t, first.cluster, &stuck)
		c := begin(r, "requirements: [{key: topology.kubernetes.io/zone, operator: In, values: [a]}]", nil)
		claim := plan.ObjectRef{APIVersion: "karpenter.sh/v1", Resource: "nodeclaims", Name: r.name + "-b-claim"}
		conditions := first.Get(t, claim).At("status", "conditions").Items()
		drifted := fixture.Patch(conditions[0], "{type: Drifted, reason: RequirementsDrifted}")
		first.Patch(t, claim, "status: {conditions: "+string(tree.Of(append(conditions, drifted)))+"}", "status")
		reaches(r, c.ID, history.Halted, history.Partial, "test: The rollout has stalled")
		r.has(prod.Get(t, pool.Ref(r.name)).At("spec", "template", "spec", "requirements"), "[]")

		r.warns(r.plan(change.Proposal{Resume: c.ID}), "wave-not-settled", "test has not settled")
		r.applyAs(history.Applying, change.Proposal{Resume: c.ID})
		reaches(r, c.ID, history.Done, history.Applied, "")
	})

	run(t, "a failure halts it and resuming tries again", func(t *testing.T, first server) {
		var mended atomic.Bool
		r, prod := start(t, first, func(_ plan.ObjectRef, write func() error) error {
			if !mended.Load() {
				return fault.New(fault.Invalid, "a webhook says no")
			}
			return write()
		})
		c := begin(r, "weight: 5", nil)
		reaches(r, c.ID, history.Halted, history.Partial, "a webhook says no")
		mended.Store(true)
		r.applyAs(history.Applying, change.Proposal{Resume: c.ID})
		reaches(r, c.ID, history.Done, history.Applied, "")
		r.has(prod.Get(t, pool.Ref(r.name)).At("spec", "weight"), "5")
	})

	run(t, "a plan that is no longer the approved one is approved again", func(t *testing.T, first server) {
		r, prod := start(t, first, pass)
		prod.settings.Store(&snapshot.Settings{RequireApproval: true})
		c := begin(r, "weight: 5", new(time.Hour))
		reaches(r, c.ID, history.Running, history.Waiting, "")
		Check(t, r.As(t.Context(), approver).Approve(c.ID, ""))
		Check(t, r.As(t.Context(), editor).Pause(c.ID, ""))
		prod.Patch(t, pool.Ref(r.name), "spec: {weight: 9}")

		noSoak := change.ApplyOptions{Reason: "because", AcknowledgeAll: true, Soak: new(time.Duration(0))}
		_, _, err := r.Apply(t.Context(), editor, change.Proposal{Resume: c.ID}, noSoak)
		Check(t, err)
		reaches(r, c.ID, history.Running, history.Partial, "")
		r.has(prod.Get(t, pool.Ref(r.name)).At("spec", "weight"), "9")
		Check(t, r.As(t.Context(), approver).Approve(c.ID, ""))
		reaches(r, c.ID, history.Done, history.Applied, "")
		r.has(prod.Get(t, pool.Ref(r.name)).At("spec", "weight"), "5")
	})

	run(t, "an approved change resumes as approved and no sooner", func(t *testing.T, first server) {
		r, prod := start(t, first, pass)
		prod.settings.Store(&snapshot.Settings{RequireApproval: true})
		c := begin(r, "weight: 5", new(time.Hour))
		Check(t, r.As(t.Context(), approver).Approve(c.ID, ""))
		resume := func(soak *time.Duration) history.Change {
			Check(t, r.As(t.Context(), editor).Pause(c.ID, ""))
			r.has(tree.Of(r.plan(change.Proposal{Resume: c.ID}).Gates()), "{}")
			resumed, _, err := r.Apply(t.Context(), editor, change.Proposal{Resume: c.ID}, change.ApplyOptions{Reason: "because", Soak: soak})
			Check(t, err)
			return resumed
		}
		if kept := resume(nil); kept.Approval != history.Approved || kept.Soak() != time.Hour {
			t.Errorf("it is %s, with a soak of %s", kept.Approval, kept.Soak())
		}
		cut := resume(new(time.Duration(0)))
		if cut.Approval != history.Requested || !slices.Equal(cut.ResumptionAsks(), []string{"The wait between waves goes from 1h to 0s."}) {
			t.Errorf("it is %s, and asks for %q", cut.Approval, cut.ResumptionAsks())
		}
		Check(t, r.As(t.Context(), approver).Reject(c.ID, ""))
		if back := r.history()[0]; back.Stage != history.Paused || back.Approval != history.Approved || back.Soak() != time.Hour {
			t.Errorf("after the refusal it is %s and %s, with a soak of %s", back.Stage, back.Approval, back.Soak())
		}
		r.has(prod.Get(t, pool.Ref(r.name)).At("spec", "weight"), "null")
	})

	run(t, "a request to resume names a rule that is new", func(t *testing.T, first server) {
		r, prod := start(t, first, pass)
		c := begin(r, "weight: 5", new(time.Hour))
		Check(t, r.As(t.Context(), editor).Pause(c.ID, ""))
		prod.settings.Store(&snapshot.Settings{RequireApproval: true})
		asked, _, err := r.Apply(t.Context(), editor, change.Proposal{Resume: c.ID}, change.ApplyOptions{Reason: "because"})
		Check(t, err)
		r.has(tree.Of(asked.ResumptionAsks()), "[prod has come to require approval.]")
	})

	run(t, "a cluster whose writes hang holds nothing else up", func(t *testing.T, first server) {
		hanging, release := make(chan struct{}), make(chan struct{})
		r, _ := start(t, first, func(_ plan.ObjectRef, write func() error) error {
			close(hanging)
			<-release
			return write()
		})
		prodFirst := change.ApplyOptions{Reason: "because", Waves: [][]string{{"prod"}, {"test"}}}
		var applying sync.WaitGroup
		applying.Go(func() {
			_, _, err := r.Apply(t.Context(), editor, r.put(r.name, "clusters: [test, prod], weight: 5"), prodFirst)
			if err != nil {
				t.Error(err)
			}
		})
		<-hanging
		r.apply(r.put("healthy", "clusters: [test], consolidateAfter: 5m"))
		Check(t, r.As(t.Context(), editor).Comment(1, "It hangs"))
		Check(t, r.As(t.Context(), editor).Pause(1, ""))
		close(release)
		applying.Wait()
		reaches(r, 1, history.Paused, history.Partial, "")
		r.has(r.spec().At("weight"), "null")
	})

	run(t, "a cluster that is away does not keep a temporary change in the others", func(t *testing.T, first server) {
		prod := connect(t, "prod", memory.Start(t))
		r, away := first.rig(t), &absent{Backend: prod.cluster}
		prod.rig(t)
		r.config.Backends = append(r.config.Backends, away)
		r.at.Store(time.Now().Unix())
		r.Service = change.New(r.config)
		r.apply(r.put(r.name, "clusters: [test, prod], weight: 5, expires: '"+time.Now().Add(time.Hour).Format(time.RFC3339)+"'"))
		away.gone.Store(true)
		r.at.Add(2 * 3600)
		r.RunOnce(t.Context())
		r.has(r.spec().At("weight"), "null")
		if reason := r.history()[0].Reason; !strings.Contains(reason, "It stays in force in prod") {
			t.Errorf("got %q", reason)
		}
		away.gone.Store(false)
		r.RunOnce(t.Context())
		r.has(prod.Get(t, pool.Ref(r.name)).At("spec", "weight"), "null")
	})
}

// absent is a cluster that can be out of reach.
type absent struct {
	change.Backend
	gone atomic.Bool
}

func (a *absent) Snapshot() *snapshot.Snapshot {
	s := *a.Backend.Snapshot()
	if a.gone.Load() {
		s.Health.State = snapshot.Stale
	}
	return &s
}
