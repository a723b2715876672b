package e2e

import (
	"context"
	"encoding/pem"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// between has a handler stand between Berth and the API server.
func between(t *testing.T, box Box, handle func(w http.ResponseWriter, r *http.Request, apiServer http.Handler)) (kubeconfig string) {
	target, err := url.Parse(box.Config.Host)
	Check(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(box.Config)
	Check(t, err)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	// Close waits for every request, so the watches of a server that still runs must end with the test.
	front.Config.BaseContext = func(net.Listener) context.Context { return t.Context() }
	front.StartTLS()
	t.Cleanup(front.Close)

	config := rest.CopyConfig(box.Config)
	config.Host, config.CAData = front.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw})
	kubeconfig = filepath.Join(t.TempDir(), "kubeconfig")
	Check(t, sandbox.WriteKubeconfig(kubeconfig, sandbox.Context, map[string]*rest.Config{sandbox.Context: config}))
	return kubeconfig
}

// intercept gives onWrite each real write, which it forwards or not.
func intercept(t *testing.T, box Box, onWrite func(forward func())) (kubeconfig string) {
	return between(t, box, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.Method != http.MethodPatch || r.URL.Query().Has("dryRun") {
			apiServer.ServeHTTP(w, r)
			return
		}
		// The answer is held back until onWrite has returned, and the write goes through even if its sender dies.
		answer := httptest.NewRecorder()
		onWrite(func() { apiServer.ServeHTTP(answer, r.WithContext(context.WithoutCancel(r.Context()))) })
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w)
	})
}

// holdPods keeps Berth from loading until release is called.
func holdPods(t *testing.T, box Box) (kubeconfig string, release func()) {
	held, release := context.WithCancel(t.Context())
	return between(t, box, func(w http.ResponseWriter, r *http.Request, apiServer http.Handler) {
		if r.URL.Path == "/api/v1/pods" {
			<-held.Done()
		}
		apiServer.ServeHTTP(w, r)
	}), release
}
