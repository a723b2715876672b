package e2e

import (
	"sync/atomic"
	"testing"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestAKilledChangeIsSettledAtTheNextStart(t *testing.T) {
	t.Parallel()
	var (
		box     = quiet(t)
		victim  atomic.Pointer[sandbox.Process]
		arrives atomic.Bool
	)
	s := serve(t, intercept(t, box, func(forward func()) {
		// The next server calls the lost write off, with writes of its own.
		if arrives.Load() || victim.Load().Err() != nil {
			forward()
		}
		victim.Load().Kill()
	}))
	for i, want := range []history.Status{history.Failed, history.Applied} {
		s.awaitPods(t, "default", 2)
		victim.Store(s.process)
		arrives.Store(want == history.Applied)
		if _, err := s.client.Apply(t.Context(), because(request(t, override("o", "pool: default, weight: 5")))); err == nil {
			t.Fatal("the server was meant to die")
		}
		Eventually(t, func() error { return Unless(s.process.Err() != nil, "it still runs") })

		s.start()
		Eventually(t, func() error {
			c, err := s.client.Change(t.Context(), int64(i+1))
			Check(t, err)
			return Unless(c.Status == want, "change %d is %s, want %s", c.ID, c.Status, want)
		})
		if written := box.Get(t, pool.Ref("default")).At("spec", "weight") == "5"; written != (want == history.Applied) {
			t.Fatalf("history says %s, and the cluster disagrees", want)
		}
	}

	t.Log("what was settled can be reverted")
	s.process.Stop()
	s.kubeconfig = box.Kubeconfig()
	s.start()
	s.berth(s.client.Token, "", "revert", "2", "--reason", "x").exits(0, "Change 3 applied")
	if weight := box.Get(t, pool.Ref("default")).At("spec", "weight"); weight != "" {
		t.Errorf("the weight is still %s", weight)
	}
	s.local("verify")
}
