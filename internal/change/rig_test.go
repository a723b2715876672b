package change_test

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
)

var (
	editor = auth.Actor{Name: "editor", Role: auth.Editor, Via: auth.Token}
	yes    = change.ApplyOptions{Reason: "because", AcknowledgeAll: true}
)

// server is an API server, and a connection to it.
type server struct {
	Box
	cluster *kube.Cluster
}

func connect(t *testing.T, name string, box Box) server {
	return server{Box: box, cluster: Connect(t, name, box.Config)}
}

// simulate runs a test on an API server in memory, and on a clock that jumps whenever everything waits.
func simulate(t *testing.T, test func(*testing.T, server)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, connect(t, "test", memory.Start(t))) })
}

func run(t *testing.T, name string, test func(*testing.T, server)) {
	t.Run(name, func(t *testing.T) { simulate(t, test) })
}

// rig is a Service with a database of its own, and a pool named after the test with a node in the zones a and b.
type rig struct {
	*change.Service
	server
	t      *testing.T
	dir    string
	config change.Config
	name   string
	// at, once set, is the Service's time, in Unix seconds.
	at atomic.Int64
}

func (s server) rig(t *testing.T, poolPatches ...string) *rig {
	name := strings.ToLower(strings.ReplaceAll(t.Name()[strings.LastIndex(t.Name(), "/")+1:], "_", "-"))
	r := &rig{server: s, t: t, dir: t.TempDir(), name: strings.TrimRight(name[:min(len(name), 50)], "-")}
	var objects fixture.Cluster
	objects.Pool(r.name, poolPatches...)
	objects.Node(fixture.Node{Name: r.name + "-a", Pool: r.name})
	objects.Node(fixture.Node{Name: r.name + "-b", Pool: r.name, Zone: "b"})
	s.Fill(t, s.cluster, &objects)

	db, err := store.Open(t.Context(), r.dir)
	Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	r.config = change.Config{
		Store: db, Backends: []change.Backend{s.cluster}, Kinds: []plan.Kind{pool.Kind{}}, Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time {
			if at := r.at.Load(); at != 0 {
				return time.Unix(at, 0)
			}
			return time.Now()
		},
	}
	r.Service = change.New(r.config)
	return r
}

// interfere has the rig's writes go through a function, which gets the real write to call or not.
func (r *rig) interfere(with func(ref plan.ObjectRef, write func() error) error) {
	config := r.config
	config.Backends = []change.Backend{interfering{r.cluster, with}}
	r.Service = change.New(config)
}

type interfering struct {
	*kube.Cluster
	with func(plan.ObjectRef, func() error) error
}

func (i interfering) Write(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (written tree.Value, err error) {
	err = i.with(ref, func() error {
		written, err = i.Cluster.Write(ctx, ref, live, desired)
		return err
	})
	return written, err
}

func override(name, spec string) document.Document {
	return document.New(document.Ref{Kind: pool.KindName, Name: name}, fixture.YAML(spec))
}

// put proposes an override of the rig's pool.
func (r *rig) put(name, members string) change.Proposal {
	return change.Proposal{Put: []document.Document{override(name, "{pool: "+r.name+", "+members+"}")}}
}

func remove(name string) change.Proposal {
	return change.Proposal{Remove: []document.Ref{{Kind: pool.KindName, Name: name}}}
}

func (r *rig) plan(p change.Proposal) plan.Plan {
	r.t.Helper()
	planned, err := r.Plan(r.t.Context(), p)
	Check(r.t, err)
	return planned
}

func (r *rig) apply(p change.Proposal) history.Change {
	r.t.Helper()
	return r.applyAs(history.Applied, p)
}

func (r *rig) applyAs(want history.Status, p change.Proposal) history.Change {
	r.t.Helper()
	c, planned, err := r.Apply(r.t.Context(), editor, p, yes)
	if err != nil || c.Status != want {
		r.t.Fatalf("want %s; got %v, %+v\nfindings: %+v", want, err, c, planned.Findings())
	}
	return c
}

func (r *rig) refuse(actor auth.Actor, p change.Proposal, options change.ApplyOptions, code fault.Code, saying string) {
	r.t.Helper()
	spec, history := r.spec(), len(r.history())
	_, planned, err := r.Apply(r.t.Context(), actor, p, options)
	if fault.CodeOf(err) != code || !strings.Contains(err.Error()+string(tree.Of(planned.Findings())), saying) {
		r.t.Errorf("want %s saying %q; got %v, %+v", code, saying, err, planned.Findings())
	}
	if r.spec() != spec || len(r.history()) != history {
		r.t.Error("a refusal must change neither the cluster nor history")
	}
}

func (r *rig) spec() tree.Value { return r.Get(r.t, pool.Ref(r.name)).At("spec") }

func (r *rig) outside(patch string) { r.Patch(r.t, pool.Ref(r.name), patch) }

func (r *rig) history() []history.Change {
	changes, _, err := r.History.Search(r.t.Context(), history.Filter{}, 0, 100)
	Check(r.t, err)
	return changes
}

func (r *rig) has(value tree.Value, want string) {
	r.t.Helper()
	if value != fixture.YAML(want) {
		r.t.Errorf("got %s, want %s", value, fixture.YAML(want))
	}
}

func (r *rig) warns(p plan.Plan, code, saying string) {
	r.t.Helper()
	for _, f := range p.Findings().Of(plan.Warning) {
		if f.Code == code && strings.Contains(f.Message, saying) {
			return
		}
	}
	r.t.Errorf("no warning %s saying %q in %+v", code, saying, p.Findings())
}
