package e2e

import (
	"context"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// intercept stands between Berth and the API server. onWrite gets each real write, and forwards it or not.
func intercept(t *testing.T, box Box, onWrite func(forward func())) (kubeconfig string) {
	target, err := url.Parse(box.Config.Host)
	Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(box.Config)
	Check(t, err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPatch || r.URL.Query().Has("dryRun") {
			proxy.ServeHTTP(w, r)
			return
		}
		// The answer is held back until onWrite has returned, and the write goes through even if its sender dies.
		answer := httptest.NewRecorder()
		onWrite(func() { proxy.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context()))) })
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	}))
	t.Cleanup(front.Close)

	config := rest.CopyConfig(box.Config)
	config.Host, config.CAData = front.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	Check(t, sandbox.WriteKubeconfig(kubeconfig, sandbox.Context, map[string]*rest.Config{sandbox.Context: config}))
	return kubeconfig
}

func TestAKilledChangeIsSettledAtTheNextStart(t *testing.T) {
	t.Parallel()
	var (
		box     = quiet(t)
		victim  atomic.Pointer[sandbox.Process]
		arrives atomic.Bool
	)
	s := serve(t, intercept(t, box, func(forward func()) {
		if arrives.Load() {
			forward()
		}
		victim.Load().Kill()
	}))
	for i, want := range []change.Status{change.Failed, change.Applied} {
		s.awaitPods(t, "default", 2)
		victim.Store(s.process)
		arrives.Store(want == change.Applied)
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
		if written := box.Get(t, pool.Ref("default")).At("spec", "weight") == "5"; written != (want == change.Applied) {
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
