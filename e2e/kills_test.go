package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

var kills = flag.Int("kills", 6, "how many times to kill the server during an apply")

// Each round sets a limit on two pools to a number of its own, so that the cluster tells which writes happened.
// The kill comes at a seeded time after the request, or just before or after one of the writes.
func TestKillsLeaveNoWriteWithoutARecord(t *testing.T) {
	t.Parallel()
	box, pools := Start(t), []string{"one", "two"}
	var objects fixture.Cluster
	for _, name := range pools {
		objects.Pool(name)
	}
	box.Put(t, objects.Manifest())
	var (
		victim   atomic.Pointer[sandbox.Process]
		fuse     atomic.Int64 // counts down at each side of each write
		inFlight sync.RWMutex
	)
	burn := func() bool {
		if fuse.Add(-1) != 0 {
			return false
		}
		victim.Load().Kill()
		return true
	}
	s := serve(t, intercept(t, box, func(forward func()) {
		inFlight.RLock()
		defer inFlight.RUnlock()
		if !burn() {
			forward()
			burn()
		}
	}))

	random, tally := rand.New(rand.NewPCG(*seed, 7)), map[history.Status]int{}
	for round := 1; round <= *kills; round++ {
		s.awaitPods(t, "two", 0)
		victim.Store(s.process)
		fuse.Store(random.Int64N(8)) // 1 to 4 are at the writes
		limit, applied := fmt.Sprint(1000+round), make(chan struct{})
		apply := because(request(t, override("one", "pool: one, limits: {cpu: "+limit+"}")+"---\n"+override("two", "pool: two, limits: {cpu: "+limit+"}")))
		apply.Reason = limit
		delay := time.After(time.Duration(random.Int64N(int64(80 * time.Millisecond))))
		if n := fuse.Load(); n >= 1 && n <= 4 {
			delay = nil
		}
		go func() {
			defer close(applied)
			_, _ = s.client.Apply(t.Context(), apply) // It may or may not get its answer.
		}()
		select {
		case <-applied:
		case <-delay:
		}
		s.process.Kill()
		<-applied
		inFlight.Lock()
		fuse.Store(0)
		inFlight.Unlock()

		s.start()
		var recorded history.Change
		Eventually(t, func() error {
			changes, err := s.client.Search(t.Context(), nil)
			Check(t, err)
			if i := slices.IndexFunc(changes, func(c history.Change) bool { return c.Status == history.External }); i >= 0 {
				t.Fatalf("round %d: a write of Berth's own is recorded as someone else's: %+v", round, changes[i])
			}
			if len(changes) > 0 && changes[0].Reason == limit {
				recorded = changes[0]
			}
			return Unless(recorded.Status != history.Applying, "change %d is not settled", recorded.ID)
		})
		var written, claimed []string
		for _, name := range pools {
			if box.Get(t, pool.Ref(name)).At("spec", "limits", "cpu").Text() == limit {
				written = append(written, pool.Ref(name).String())
			}
		}
		tally[recorded.Status]++
		if recorded.ID != 0 {
			claimed = recorded.Targets[0].Written
		}
		want := []history.Status{history.Failed, history.Partial, history.Applied}[len(written)]
		if !slices.Equal(written, claimed) || recorded.ID != 0 && recorded.Status != want {
			t.Fatalf("round %d: the cluster has %v; history says %q, %v", round, written, recorded.Status, claimed)
		}
	}
	t.Logf("by outcome, with \"\" for those killed before their intent: %v; %s", tally, s.local("verify"))
}
