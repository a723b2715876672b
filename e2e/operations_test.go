package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
)

// TestOperations shares one API server, so its parts run in turn.
func TestOperations(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	t.Run("doctor", func(t *testing.T) { testDoctor(t, box) })
	t.Run("behind a proxy", func(t *testing.T) { testBasePath(t, box) })
	t.Run("metrics and shutdown", func(t *testing.T) { testMetricsAndShutdown(t, box) })
	t.Run("a fresh clone", func(t *testing.T) { testFreshClone(t, box) })
	t.Run("secrets", func(t *testing.T) { testSecrets(t, box) })
}

func testDoctor(t *testing.T, box Box) {
	box.Put(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: scaler, namespace: kube-system}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: main, image: "cluster-autoscaler:v1.34.0"}]}}}}`)
	addresses, err := sandbox.FreeAddresses(1)
	Check(t, err)
	several := filepath.Join(t.TempDir(), "kubeconfig")
	Check(t, sandbox.WriteKubeconfig(several, "admin", map[string]*rest.Config{
		"admin": box.Config, "limited": box.LimitedConfig(), "down": {Host: "https://" + addresses[0], BearerToken: "none"},
	}))
	doctor(t, several).exits(0, "Karpenter serves karpenter.sh/v1", "KubeBlocks is not installed", "may get and list secrets", "may patch deployments.apps")
	doctor(t, several, "--context", "admin", "--context", "limited,down,typo").exits(1, "missing in limited, down and typo",
		"missing  Grant list and watch on pods.", "warning  Grant list and watch on horizontalpodautoscalers.autoscaling.",
		"configmaps named cluster-autoscaler-priority-expander", "connection refused", "no such context")

	reader := install(t, box, "prod", "")
	doctor(t, reader).exits(1, "missing  Grant patch and create on nodepools.karpenter.sh, or run with --read-only.")
	doctor(t, install(t, box, "prod", everyValue)).exits(0, "warning  Grant patch on deployments.apps named scaler in kube-system")
	doctor(t, installEditing(t, box, "objects: [{kind: Deployment, namespace: kube-system, name: scaler}]")).exits(0, "May edit")
}

func testMetricsAndShutdown(t *testing.T, box Box) {
	addresses, err := sandbox.FreeAddresses(1)
	Check(t, err)
	writing, proceed := make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(proceed) })
	defer release()
	s := serve(t, intercept(t, box, func(forward func()) {
		close(writing)
		<-proceed
		forward()
	}), "--metrics-listen", addresses[0], "--shutdown-delay", "3s")
	s.awaitPods(t, "default", 2)
	applied := make(chan result, 1)
	go func() {
		applied <- s.berth(s.client.Token, override("late", "pool: default, weight: 9"), "apply", "-f", "-", "--reason", "x", "--yes")
	}()
	select {
	case <-writing:
	case r := <-applied:
		t.Fatalf("nothing was written: %s%s", r.stdout, r.stderr)
	}

	fetch(t, http.DefaultClient, s.client.URL+"/api/v1/changes/7").is(http.StatusUnauthorized)
	fetch(t, http.DefaultClient, s.client.URL+"/metrics").is(http.StatusNotFound)
	fetch(t, http.DefaultClient, "http://"+addresses[0]+"/debug/pprof/").is(http.StatusNotFound)
	Eventually(t, func() error { // A request is counted after it has been answered.
		return fetch(t, http.DefaultClient, "http://"+addresses[0]+"/metrics").lacks(
			`berth_http_requests_total{method="GET",route="/api/v1/changes/:id",status="401"} 1`,
			`berth_http_requests_total{method="GET",route="none",status="404"} 1`, `berth_http_request_duration_seconds_count{route="/readyz"}`,
			`berth_cluster_state{cluster="sandbox",state="live"} 1`, `berth_cluster_state{cluster="sandbox",state="stale"} 0`,
			`berth_cluster_nodes{cluster="sandbox"} 2`, `berth_cluster_pods{cluster="sandbox"} 2`,
			`berth_changes{status="applying"} 1`, `berth_changes{status="applied"} 0`, "go_goroutines ")
	})

	t.Log("readiness fails while Berth still answers, and the change in flight is finished after it has stopped listening")
	s.process.Terminate()
	Eventually(t, func() error { return fetch(t, http.DefaultClient, s.client.URL+"/readyz").lacks("stopping") })
	fetch(t, http.DefaultClient, s.client.URL+"/healthz").is(http.StatusOK)
	Eventually(t, func() error {
		response, err := http.Get(s.client.URL + "/healthz")
		if err == nil {
			defer response.Body.Close()
		}
		return Unless(err != nil, "it still listens")
	})
	release()
	(<-applied).exits(0, "Change 1 applied")
	Eventually(t, func() error { return Unless(s.process.Err() != nil, "it still runs") })
	if ended, weight := s.process.Err(), box.Get(t, pool.Ref("default")).At("spec", "weight"); !strings.Contains(ended.Error(), "exit status 0") || weight != "9" {
		t.Errorf("the weight is %s, and %v", weight, ended)
	}
}

func TestRequestLog(t *testing.T) {
	t.Parallel()
	s := serve(t, filepath.Join(t.TempDir(), "missing"), "--log-format", "json")
	type entry struct {
		Level, Msg, Request, Path, Actor string
		Status                           int
	}
	log := func() (entries []entry) {
		for _, line := range regexp.MustCompile(`(?m)^\{.*\}$`).FindAllString(s.process.Output(), -1) {
			entries = append(entries, decode[entry](t, line))
		}
		return entries
	}
	logs := func(want entry) {
		t.Helper()
		Eventually(t, func() error { return Unless(slices.Contains(log(), want), "no %+v in %+v", want, log()) })
	}
	password := s.local("user", "create", "ada", "--role", "viewer")
	link, person := s.local("user", "link", "ada", "--url", s.client.URL), withCookies(t)
	home := fetch(t, person, link).is(http.StatusOK)
	fetch(t, person, s.client.URL+"/fleet", "HX-Trigger", "live").is(http.StatusOK)
	s.berth(s.client.Token, "", "history").exits(0)
	logs(entry{"INFO", "request", home.header.Get("X-Request-Id"), "/", "ada", http.StatusOK})
	if id := fetch(t, person, s.client.URL+"/", "X-Request-Id", "chosen").header.Get("X-Request-Id"); id == "chosen" {
		t.Error("an id was taken from a peer that is no trusted proxy")
	}

	t.Log("an internal error's page names the entry that explains it")
	db, err := sql.Open("sqlite3", filepath.Join(s.dir, store.File))
	Check(t, err)
	defer db.Close()
	_, err = db.Exec("DROP TABLE facets")
	Check(t, err)
	broken := fetch(t, person, s.client.URL+"/changes?outcome=failed").is(http.StatusInternalServerError)
	id := broken.header.Get("X-Request-Id")
	Check(t, broken.lacks("request id "+id))
	logs(entry{Level: "ERROR", Msg: "request failed", Request: id, Path: "/changes"})
	logs(entry{"INFO", "request", id, "/changes", "ada", http.StatusInternalServerError})

	_, secret, _ := strings.Cut(link, "token=")
	for _, unwanted := range []string{secret, password, s.client.Token, "outcome=", `"/readyz"`, `"/fleet"`} {
		if strings.Contains(s.process.Output(), unwanted) {
			t.Errorf("the log has %s", unwanted)
		}
	}
}

func TestTLSFollowsItsFiles(t *testing.T) {
	t.Parallel()
	s := serveAlone(t)
	certFile, keyFile := filepath.Join(t.TempDir(), "tls.crt"), filepath.Join(t.TempDir(), "tls.key")
	// issue writes a new certificate, and returns its key and a client that trusts no other.
	issue := func() ([]byte, *http.Client) {
		chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		Check(t, err)
		Check(t, os.WriteFile(certFile, chain, 0o600))
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(chain)
		return key, &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}}
	}
	key, first := issue()
	Check(t, os.WriteFile(keyFile, key, 0o600))
	s.process.Stop()
	s.flags, s.client.URL, s.client.HTTP = []string{"--tls-cert-file", certFile, "--tls-key-file", keyFile}, "https://"+s.address, first
	s.start()
	cookie := fetch(t, first, s.client.URL+"/sign-in").is(http.StatusOK).header.Get("Set-Cookie")
	if !strings.Contains(cookie, "Secure") || !strings.Contains(s.process.Output(), s.client.URL+"/setup?") {
		t.Errorf("the cookie is %s, and the output %s", cookie, s.process.Output())
	}

	key, second := issue()
	fetch(t, first, s.client.URL+"/healthz").is(http.StatusOK) // Half of a renewal changes nothing.
	Check(t, os.WriteFile(keyFile, key, 0o600))
	fetch(t, second, s.client.URL+"/healthz").is(http.StatusOK)
}

func configurationPage(t *testing.T) string {
	page, err := os.ReadFile("../docs/configuration.md")
	Check(t, err)
	return string(page)
}

func TestEveryServeFlagIsDocumented(t *testing.T) {
	t.Parallel()
	help := (&server{t: t}).berth("", "", "serve", "--help").exits(0, "      --listen ")
	for _, flag := range regexp.MustCompile(`(?m)^ {6}--([a-z-]+)`).FindAllStringSubmatch(help, -1) {
		row := fmt.Sprintf("| `--%s` | `BERTH_%s` |", flag[1], strings.ToUpper(strings.ReplaceAll(flag[1], "-", "_")))
		if !strings.Contains(configurationPage(t), row) {
			t.Errorf("docs/configuration.md has no row %s", row)
		}
	}
}

// answer is a response that has been read.
type answer struct {
	t         *testing.T
	url, body string // after any redirects
	status    int
	header    http.Header
}

// fetch takes headers as names and values in turn.
func fetch(t *testing.T, client *http.Client, url string, headers ...string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	Check(t, err)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := client.Do(request)
	Check(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Check(t, err)
	return answer{t: t, url: response.Request.URL.String(), body: string(body), status: response.StatusCode, header: response.Header}
}

func (a answer) is(status int) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%s: want %d, got %d: %s", a.url, status, a.status, a.body)
	}
	return a
}

func (a answer) lacks(parts ...string) error {
	missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(a.body, part) })
	return Unless(len(missing) == 0, "%s lacks %q:\n%s", a.url, missing, a.body)
}
