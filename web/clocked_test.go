package web_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/berth-dev/berth/internal/backend"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/web"
)

// clocked is a site whose time stands still until the test moves it, and whose background work the test runs itself.
type clocked struct {
	*site
	t       *testing.T
	at      atomic.Int64
	handler atomic.Pointer[echo.Echo]
	// onWrite, if set, gets each of Berth's writes, to make or not.
	onWrite func(live, desired tree.Value, write func() error) error
}

func newClocked(t *testing.T, box Box) *clocked {
	s := &clocked{t: t}
	s.at.Store(time.Now().Truncate(time.Minute).Add(time.Minute).UnixNano()) // Forms take whole minutes, so a seed then gives the same run.
	s.site = newSiteAt(t, box, s.now)
	s.Now, s.Log = s.now, slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	s.changes.Log, s.changes.Backends = s.Log, []change.Backend{intercepted{s.member, s}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(server.Close)
	s.url = server.URL
	s.restart()
	return s
}

// now moves on a little with each reading, so that no two events share a time.
func (s *clocked) now() time.Time { return time.Unix(0, s.at.Add(int64(time.Microsecond))).UTC() }

// in is a time as a form takes it.
func (s *clocked) in(d time.Duration) string { return s.now().Add(d).Format("2006-01-02T15:04") }

func (s *clocked) restart() {
	s.Changes = change.New(s.changes)
	s.handler.Store(web.New(s.Config))
}

// pass moves the time on, and does a round of background work.
func (s *clocked) pass(d time.Duration) {
	s.at.Add(int64(d))
	s.Changes.RunOnce(s.t.Context())
}

func (s *clocked) latest() history.Change {
	changes, _, err := s.Changes.History.Search(s.t.Context(), history.Filter{}, 0, 1)
	Check(s.t, err)
	return changes[0]
}

type intercepted struct {
	*backend.Member
	site *clocked
}

func (i intercepted) Write(_ context.Context, ref plan.ObjectRef, live, desired tree.Value) (written tree.Value, err error) {
	write := func() (err error) {
		written, err = i.Member.Write(i.site.t.Context(), ref, live, desired)
		return err
	}
	if i.site.onWrite == nil {
		err = write()
	} else {
		err = i.site.onWrite(live, desired, write)
	}
	return written, err
}

var errTimeout = fault.New(fault.Unavailable, "the gateway timed out")

// deliver is a write of Berth's that reaches the API server after Berth has stopped waiting, and so is not tried again.
func (s *clocked) deliver(desired tree.Value) error {
	object := &unstructured.Unstructured{}
	Check(s.t, object.UnmarshalJSON([]byte(desired)))
	_, err := s.Resource(pool.Ref("")).Update(s.t.Context(), object, metav1.UpdateOptions{FieldManager: plan.FieldManager})
	return err
}

// kubectl edits a pool outside Berth.
func (s *site) kubectl(t *testing.T, name, patch string) {
	s.Patch(t, pool.Ref(name), patch)
	s.awaitPool(t, name)
}

func (s *site) awaitPool(t *testing.T, name string) {
	live := s.Get(t, pool.Ref(name))
	Await(t, s.cluster, name+" as it is", func(c *snapshot.Snapshot) bool {
		seen := c.Body(snapshot.PoolKind, name)
		return plan.UID(seen) == plan.UID(live) && plan.Content(seen) == plan.Content(live)
	})
}

// recreate does what `kubectl replace --force` does.
func (s *site) recreate(t *testing.T, name string) {
	pools := s.Resource(pool.Ref(name))
	old, err := pools.Get(t.Context(), name, metav1.GetOptions{})
	Check(t, err)
	Check(t, pools.Delete(t.Context(), name, metav1.DeleteOptions{}))
	old.SetResourceVersion("")
	old.SetUID("")
	old.SetManagedFields(nil)
	made, err := pools.Create(t.Context(), old, metav1.CreateOptions{FieldManager: "kubectl"})
	Check(t, err)
	made.Object["status"] = old.Object["status"]
	_, err = pools.UpdateStatus(t.Context(), made, metav1.UpdateOptions{})
	Check(t, err)
	s.awaitPool(t, name)
}

func (s *site) addNode(t *testing.T, node fixture.Node) {
	var objects fixture.Cluster
	objects.Pool(node.Pool)
	objects.Node(node)
	_, rest, _ := strings.Cut(strings.TrimPrefix(objects.Manifest(), "---"), "\n---") // without the pool
	s.Put(t, "---"+rest)
	Await(t, s.cluster, node.Name, func(c *snapshot.Snapshot) bool {
		seen := c.Node(node.Name)
		return seen != nil && seen.Ready && seen.Claim != nil && seen.Claim.Initialized
	})
}
