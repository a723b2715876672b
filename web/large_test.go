package web_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/web"
)

// inMemory is a cluster that can only be looked at.
type inMemory struct {
	change.Backend
	builder *snapshot.Builder
}

func (inMemory) Name() string { return clusterName }

func (m inMemory) Snapshot() *snapshot.Snapshot {
	return m.builder.Snapshot(snapshot.Health{State: snapshot.Live, Since: fixture.Now}, snapshot.PoolSchema{})
}

var inventoryPages = []string{
	"/search?q=e", "/search?q=service-4242", "/workloads?sort=-cpu", "/workloads/team-1/Deployment/service-1", "/pods", "/pods?sort=-cpu", "/pods?page=1500",
	"/pods?sort=-name", "/pods?sort=node", "/pods?sort=-restarts&page=3000", "/pods?q=service-42", "/pods?zone=eu-west-1a&state=ready", "/search?q=team/service",
	"/pending", "/pending?cause=selector", "/nodes?sort=-cpu", "/nodes?pool=pool-1&zone=eu-west-1a", "/nodes/ip-10-0-0-1.eu-west-1.compute.internal",
	"/", "/pools/pool-1", "/timeline", "/timeline?range=30d", "/timeline?range=7d&pool=pool-1",
	"/cost", "/cost/pools", "/cost/namespaces", "/cost/workloads?page=50", "/nodes?sort=-cost",
}

// largeSite returns what gets a page as a viewer of a cluster.
func largeSite(t testing.TB, cluster *snapshot.Builder, fill ...func(*store.Store) error) func(path string) *httptest.ResponseRecorder {
	db, err := store.Open(t.Context(), t.TempDir())
	Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	for _, add := range fill {
		Check(t, add(db))
	}
	log, accounts := slog.New(slog.NewTextHandler(t.Output(), nil)), auth.Accounts{Store: db, Now: time.Now, Throttle: &auth.Throttle{}}
	changes := change.New(change.Config{Store: db, Backends: []change.Backend{inMemory{builder: cluster}}, Now: time.Now, Log: log})
	handler := web.New(web.Config{
		Changes: changes, Removals: removal.NewLog(db, changes, time.Now), Accounts: accounts,
		CookieKeys: [2][]byte{make([]byte, 32), make([]byte, 32)}, Now: time.Now, Log: log,
	})
	password := rand.Text()
	Check(t, accounts.AddUser(t.Context(), auth.CommandLine, "dev", password, auth.Grant{Role: auth.Viewer}))
	var cookies []*http.Cookie
	send := func(request *http.Request) *httptest.ResponseRecorder {
		for _, cookie := range cookies {
			request.AddCookie(cookie)
		}
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, request)
		if set := response.Header().Get("Set-Cookie"); set != "" {
			cookie, err := http.ParseSetCookie(set)
			Check(t, err)
			cookies = []*http.Cookie{cookie}
		}
		return response
	}
	get := func(path string) *httptest.ResponseRecorder {
		return send(httptest.NewRequest(http.MethodGet, path, nil))
	}
	doc, err := goquery.NewDocumentFromReader(get("/sign-in").Body)
	Check(t, err)
	form := url.Values{"username": {"dev"}, "password": {password}, "csrf": {doc.Find("[name=csrf]").AttrOr("value", "")}}
	signIn := httptest.NewRequest(http.MethodPost, "/sign-in", strings.NewReader(form.Encode()))
	signIn.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	send(signIn)
	return get
}

func month(db *store.Store) error {
	return fixture.Month(context.Background(), db, "large", 5000, []string{"pool-0", "pool-1", "pool-2"}, "team-1/Deployment/service-1")
}

func TestInventoryPagesStaySmall(t *testing.T) {
	t.Parallel()
	get := largeSite(t, fixture.Large(5000), month)
	for _, path := range inventoryPages {
		if page := get(path); page.Code != http.StatusOK || page.Body.Len() > 100_000 {
			t.Errorf("%s: status %d, %d bytes", path, page.Code, page.Body.Len())
		}
	}
	if html := get("/timeline?range=30d").Body.String(); !strings.Contains(html, "Removed: drift") || strings.Contains(html, "no data") {
		t.Errorf("the timeline that was measured is empty: %s", html)
	}
}

func TestSlowPartsOfALargeClustersPagesComeLaterAndNeverSeemEmpty(t *testing.T) {
	t.Parallel()
	cluster := fixture.Large(1000)
	deployment, err := tree.As[appsv1.Deployment](fixture.YAML(fixture.Autoscaler("cluster-autoscaler:v1.34.0", []string{"./cluster-autoscaler"}, nil)))
	Check(t, err)
	cluster.Controllers["Deployment"].Put(deployment.Namespace+"/"+deployment.Name, snapshot.TrimController(&deployment))
	get := largeSite(t, cluster)
	for _, page := range []struct{ path, meanwhile, result string }{
		{"/autoscaler", "Working out which nodes can go", "candidates for removal"},
		{"/zones", "Counting the replicas in each zone", `id="workloads"`},
	} {
		Check(t, wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
			html := get(page.path).Body.String()
			done := strings.Contains(html, page.result)
			if done == strings.Contains(html, page.meanwhile) {
				return false, fmt.Errorf("%s has both its result and the notice, or neither:\n%s", page.path, html)
			}
			return done, nil
		}))
	}
}

// The lists keep nothing from one request to the next, so a cluster that changes costs only its next snapshot more.
func BenchmarkInventoryPages(b *testing.B) {
	get := largeSite(b, fixture.Large(5000), month)
	for _, path := range inventoryPages {
		b.Run(path[1:], func(b *testing.B) {
			b.ReportAllocs()
			size := get(path).Body.Len()
			for b.Loop() {
				get(path)
			}
			b.ReportMetric(float64(size)/1000, "KB")
		})
	}
}
