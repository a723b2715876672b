package sandboxtest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/berth-dev/berth/internal/sandbox"
)

// plane is a control plane that serves one test at a time.
type plane struct {
	*sandbox.Sandbox
	dir   string
	empty sandbox.Mark
}

var spare struct {
	sync.Mutex
	kept   bool
	planes []plane
}

// Share is for TestMain. While run runs, a control plane that a test has finished with is emptied for the next, and not stopped.
func Share(run func() int) {
	spare.kept = true
	run() // Its status is the process's when TestMain returns.
	for _, p := range spare.planes {
		p.stop()
	}
}

// Bare gives a test an API server to itself, without CRDs or controllers.
func Bare(t testing.TB) Box {
	t.Helper()
	p, err := take(t.Context())
	Check(t, err)
	t.Cleanup(func() {
		if !spare.kept || t.Failed() || p.Reset(context.Background(), p.empty) != nil {
			p.stop()
			return
		}
		spare.Lock()
		defer spare.Unlock()
		spare.planes = append(spare.planes, p)
	})
	return Box{p.Sandbox}
}

func take(ctx context.Context) (p plane, _ error) {
	spare.Lock()
	if len(spare.planes) > 0 {
		p, spare.planes = spare.planes[0], spare.planes[1:]
	}
	spare.Unlock()
	if p.Sandbox != nil {
		return p, nil
	}
	programs, err := Programs()
	if err != nil {
		return p, err
	}
	// Many small, brief clusters run side by side: each is cheapest on one core, with memory to spare.
	programs.Env = []string{"GOGC=250", "GOMAXPROCS=1", "ETCD_UNSAFE_NO_FSYNC=true"}
	p.dir, err = os.MkdirTemp("", "berth-sandbox")
	if err != nil {
		return p, err
	}
	p.Sandbox, err = sandbox.Start(ctx, programs, p.dir)
	if err == nil && spare.kept {
		p.empty, err = p.Mark(ctx)
	}
	if err != nil {
		p.stop()
	}
	return p, err
}

func (p plane) stop() {
	if p.Sandbox != nil {
		p.Stop()
	}
	_ = os.RemoveAll(p.dir) // It is temporary.
}
