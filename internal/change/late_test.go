package change_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// gateway answers the first write with an error of the API server's, and keeps the request for the test to deliver.
type gateway struct {
	http.RoundTripper
	kept atomic.Pointer[http.Request]
	// shut refuses all later writes too.
	shut atomic.Bool
}

func (g *gateway) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || request.URL.Query().Has("dryRun") || strings.Contains(request.URL.Path, "authorization") {
		return g.RoundTripper.RoundTrip(request)
	}
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, err
	}
	request = request.Clone(context.WithoutCancel(request.Context()))
	request.Body = io.NopCloser(bytes.NewReader(body))
	if !g.kept.CompareAndSwap(nil, request) && !g.shut.Load() {
		return g.RoundTripper.RoundTrip(request)
	}
	answer := httptest.NewRecorder()
	answer.Header().Set("Content-Type", "application/json")
	answer.WriteHeader(http.StatusInternalServerError)
	_, err = answer.WriteString(`{"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": 500, "message": "etcdserver: request timed out"}`)
	return answer.Result(), err
}

func (g *gateway) deliver(t *testing.T) (status int) {
	response, err := g.RoundTripper.RoundTrip(g.kept.Load())
	Check(t, err)
	defer response.Body.Close()
	return response.StatusCode
}

// behindGateway returns a rig whose first change has had no answer.
func (s server) behindGateway(t *testing.T) (*rig, *gateway) {
	r, g, config := s.rig(t), &gateway{}, rest.CopyConfig(s.Config)
	transport, err := rest.TransportFor(s.Config)
	Check(t, err)
	g.RoundTripper = transport
	config.Wrap(func(http.RoundTripper) http.RoundTripper { return g })
	r.cluster = Connect(t, "test", config)
	r.config.Backends = []change.Backend{r.cluster}
	r.at.Store(time.Now().Unix())
	r.Service = change.New(r.config)
	r.pass(0)
	if c := r.applyAs(history.Applying, r.put("o", "weight: 5")); !strings.Contains(c.Targets[0].Error, "etcdserver: request timed out") {
		t.Errorf("the API server's reason is not in %q", c.Targets[0].Error)
	}
	return r, g
}

// pass moves the time on, does a round of background work, and returns the only change.
func (r *rig) pass(d time.Duration) history.Change {
	r.t.Helper()
	live := plan.Content(r.Get(r.t, pool.Ref(r.name)))
	Await(r.t, r.cluster, "the pool as it is", func(c *snapshot.Snapshot) bool { return plan.Content(c.Body(snapshot.PoolKind, r.name)) == live })
	r.at.Add(int64(d.Seconds()))
	r.RunOnce(r.t.Context())
	changes := r.history()
	if len(changes) > 1 {
		r.t.Fatalf("history has %s", tree.Of(changes))
	}
	return append(changes, history.Change{})[0]
}

func TestLateWrites(t *testing.T) {
	t.Parallel()

	run(t, "one that lands soon is applied", func(t *testing.T, s server) {
		r, g := s.behindGateway(t)
		r.has(tree.Of(r.pass(time.Second).Status), "applying")
		g.deliver(t)
		r.has(tree.Of(r.pass(time.Second).Status), "applied")
	})

	run(t, "one that is recorded as failed can no longer land", func(t *testing.T, s server) {
		r, g := s.behindGateway(t)
		if c := r.pass(5 * time.Second); c.Status != history.Failed || !strings.Contains(c.Errors(), "etcdserver: request timed out") {
			t.Errorf("it is %s: %s", c.Status, c.Errors())
		}
		r.has(tree.Of(g.deliver(t)), "409")
		r.has(r.spec().At("weight"), "null")
		r.has(r.Get(t, pool.Ref(r.name)).At("metadata", "annotations", "berth/fence"), "null")
	})

	run(t, "one that cannot be called off is awaited and then corrected", func(t *testing.T, s server) {
		r, g := s.behindGateway(t)
		g.shut.Store(true)
		r.has(tree.Of(r.pass(time.Minute).Status), "applying")
		r.has(tree.Of(r.pass(time.Minute).Status), "failed")
		g.deliver(t)
		g.shut.Store(false)
		c := r.pass(time.Second)
		if c.Status != history.Applied || c.Log[0].What != "corrected the record" {
			t.Errorf("got %s", tree.Of(c))
		}
		r.apply(change.Proposal{Revert: c.ID})
		r.has(r.spec().At("weight"), "null")
	})

	run(t, "one in a cluster that is no longer served does not block its document", func(t *testing.T, s server) {
		r, g := s.behindGateway(t)
		g.deliver(t)
		served := r.config.Backends
		r.config.Backends = []change.Backend{Connect(t, "other", s.Config)}
		r.Service = change.New(r.config)
		r.has(tree.Of(r.apply(r.put("o", "consolidateAfter: 5m")).Documents[0].Revision), "2")

		r.config.Backends = served
		r.Service = change.New(r.config)
		r.RunOnce(t.Context())
		holdings, err := r.History.Holdings(t.Context(), "test")
		Check(t, err)
		r.has(holdings.Documents[0].Spec.At("weight"), "5")
	})
}
