package timeline_test

import (
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

var web = snapshot.ParseWorkloadRef("default/Deployment/web")

// rig records on a real database, by a clock that the test moves.
type rig struct {
	*testing.T
	timeline.Reader
	now      time.Time
	recorder *timeline.Recorder
	removals removal.Log
}

func newRig(t *testing.T) *rig {
	db, err := store.InMemory(t.Context())
	Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	r := &rig{T: t, now: fixture.Now.Truncate(24 * time.Hour)}
	now := func() time.Time { return r.now }
	changes := change.New(change.Config{Store: db, Now: now, Log: slog.New(slog.DiscardHandler)})
	r.Reader = timeline.Reader{Log: timeline.Log{Store: db, Now: now}, Changes: changes.As(t.Context(), auth.Actor{Role: auth.Viewer}), Cluster: shop(0, 0, 0)}
	r.recorder, r.removals = r.Recorder(), removal.NewLog(db, changes, now)
	return r
}

// shop has two pools. The nodes of "default" cost a dollar an hour and each run a pod of web; every second one is spot, at 40 cents.
func shop(nodes, pending, replicas int, more ...string) *snapshot.Snapshot {
	var objects fixture.Cluster
	objects.Types(fixture.Type{Name: "m-4", CPU: 4, Price: 1})
	objects.Pool("default")
	objects.Pool("reserved", fixture.Template("taints: [{key: team, effect: NoSchedule}]"))
	objects.Add(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {replicas: %d}}`, replicas))
	for i := range nodes {
		objects.Node(fixture.Node{Name: fmt.Sprint("n", i), Spot: i%2 == 1}, fixture.Pod{})
	}
	for range pending {
		objects.Pod("", fixture.Pod{})
	}
	for _, manifest := range more {
		objects.Add(manifest)
	}
	return objects.Snapshot()
}

// look records a cluster, and then lets some time pass.
func (r *rig) look(cluster *snapshot.Snapshot, then time.Duration) {
	r.Helper()
	Check(r.T, r.recorder.Look(r.Context(), cluster))
	r.Cluster, r.now = cluster, r.now.Add(then)
}

func (r *rig) query(text string) timeline.Query {
	r.Helper()
	values, err := url.ParseQuery(text)
	Check(r.T, err)
	q, err := timeline.ParseQuery(values, time.UTC)
	Check(r.T, err)
	return q
}

func (r *rig) chart(query string) timeline.Chart {
	r.Helper()
	c, err := r.Chart(r.Context(), r.query(query))
	Check(r.T, err)
	return c
}

func (r *rig) events(query string) []string {
	r.Helper()
	page, err := r.Events(r.Context(), r.query(query))
	Check(r.T, err)
	return lists.Map(page.Items, func(e timeline.Event) string {
		return strings.Join(strings.Fields(fmt.Sprintln(e.Kind, e.Cause, e.Count, e.Pools, e.Workload.Name, e.Detail)), " ")
	})
}

func equal[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: %s", what, diff)
	}
}

func TestEachMinuteHasASampleWithItsPeakOfPendingPods(t *testing.T) {
	r := newRig(t)
	start := r.now
	r.look(shop(2, 0, 2), 20*time.Second)
	r.look(shop(3, 9, 12), 20*time.Second) // This is over before the next sample.
	r.look(shop(3, 0, 3), 20*time.Second)
	r.look(shop(4, 1, 5), 30*time.Second)

	c := r.chart("")
	equal(t, "the span of a new timeline", 16*time.Minute, c.To.Sub(c.From))
	equal(t, "nodes, spot nodes, vCPUs, cost and Pending pods", []string{"2 1 2 1.4 9", "4 2 4 2.8 1"}, lists.Map(c.Points, func(p timeline.Point) string {
		return fmt.Sprintf("%g %g %g %.1f %d", p.Nodes, p.Spot, p.CPU, *p.Hourly, p.Pending)
	}))
	equal(t, "the time before the first sample", []timeline.Gap{{From: c.From, To: start}}, c.Gaps)
	pendingIn := func(pool string) []int64 {
		return lists.Map(r.chart("pool="+pool).Points, func(p timeline.Point) int64 { return p.Pending })
	}
	equal(t, "the pool that they wait for", []int64{9, 1}, pendingIn("default"))
	equal(t, "the other pool", []int64{0, 0}, pendingIn("reserved"))
	equal(t, "the workload", []timeline.Replicas{{Time: start, Wanted: 12, Ready: 2, Pending: 9}, {Time: start.Add(time.Minute), Wanted: 5, Ready: 4, Pending: 1}},
		r.chart("workload="+web.String()).Replicas)
	if longer := r.chart("range=24h").Points; len(longer) != 1 || longer[0].Nodes != 3 || longer[0].Pending != 9 {
		t.Errorf("a longer step has the mean of the nodes and the peak of the pods; got %+v", longer)
	}
}

func TestNothingIsDrawnOrMarkedForATimeThatBerthDidNotSee(t *testing.T) {
	r := newRig(t)
	r.look(shop(2, 0, 2), time.Minute)
	stale := *shop(2, 0, 2)
	stale.Health.State = snapshot.Stale
	r.look(&stale, time.Minute)
	r.look(shop(2, 0, 40), time.Minute)
	r.now, r.recorder = r.now.Add(5*time.Minute), r.Recorder()
	r.look(shop(6, 0, 6), time.Minute)
	r.look(shop(6, 0, 6), 0)

	equal(t, "the sampled minutes", []int{0, 2, 8, 9}, lists.Map(r.chart("").Points, func(p timeline.Point) int { return p.Time.Minute() }))
	equal(t, "the workload's", []string{"0:2", "2:40", "8:6", "9:6"}, lists.Map(r.chart("workload="+web.String()).Replicas, func(p timeline.Replicas) string {
		return fmt.Sprint(p.Time.Minute(), ":", p.Wanted)
	}))
	equal(t, "the events", []string{}, r.events("range=30d"))
}

func TestEventsAreMergedAndFiltered(t *testing.T) {
	r := newRig(t)
	r.now = fixture.Now.Add(-time.Hour) // when the fixture's nodes are launched
	failure := fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: e}, involvedObject: {kind: NodeClaim, name: reserved-x7k2p},
		reason: InsufficientCapacityError, message: sold out, lastTimestamp: %q}`, r.now.Add(2*time.Minute).Format(time.RFC3339))
	r.look(shop(1, 0, 3), 5*time.Second)
	r.look(shop(4, 0, 4), time.Minute) // One more replica is no event.
	r.look(shop(4, 6, 10), 5*time.Second)
	r.look(shop(4, 26, 30), 5*time.Second)
	r.look(shop(4, 0, 4), time.Minute)
	r.look(shop(4, 0, 4, failure), time.Minute)
	r.recorder = r.Recorder() // It finds the failure again.
	r.look(shop(4, 0, 4, failure), 0)
	gone := func(node string, cause removal.Cause, tenants ...removal.Tenant) removal.Removal {
		return removal.Removal{Node: node, Pool: "default", Began: r.now, Gone: r.now, Cause: cause, Detail: "Gone.", Workloads: tenants}
	}
	Check(t, r.removals.Add(t.Context(), r.Cluster.Cluster, []removal.Removal{
		gone("a", removal.Emptiness), gone("b", removal.Emptiness), gone("c", removal.Interruption, removal.Tenant{WorkloadRef: web, Pods: 1}),
	}))

	const (
		empty, taken = "removal emptiness 2 [default] Gone.", "removal interruption 1 [default] Gone."
		failed       = "launch-failure 1 [reserved] InsufficientCapacityError: sold out"
		down, up     = "scaling 1 [default] web From 30 to 4 replicas.", "scaling 1 [default] web From 4 to 30 replicas."
		launched     = "launch 3 [default] 2 m-4 spot and 1 m-4 on-demand."
	)
	for query, want := range map[string][]string{
		"":                         {empty, taken, failed, down, up, launched},
		"pool=default":             {empty, taken, down, up, launched},
		"pool=reserved":            {failed},
		"pool=def":                 {},
		"workload=" + web.String(): {taken, down, up},
		"kind=scaling":             {down, up},
		"cause=interruption":       {taken},
		"from=" + r.now.Add(-time.Minute).Format(time.RFC3339) + "&to=" + r.now.Truncate(time.Minute).Format(time.RFC3339): {failed},
	} {
		equal(t, "?"+query, want, r.events(query))
	}
	equal(t, "the marks", []string{"launch 3", "scaling 2", "launch-failure 1", "removalemptiness 2", "removalinterruption 1"},
		lists.Map(r.chart("").Marks, func(m timeline.Mark) string { return fmt.Sprint(string(m.Kind), string(m.Cause), " ", m.Count) }))
}

func TestAScaleUpComesBeforeTheLaunchesThatItCauses(t *testing.T) {
	r := newRig(t)
	r.now = fixture.Now.Add(-time.Hour - 2*time.Second) // just before the fixture's pods and nodes are made
	r.look(shop(0, 0, 0), 5*time.Second)
	r.look(shop(1, 9, 10), 0)
	equal(t, "the events, newest first", []string{"launch 1 [default] 1 m-4 on-demand.", "scaling 1 [default] web From 0 to 10 replicas."}, r.events(""))
}

func TestANewWorkloadIsInItsPoolOnceItHasPods(t *testing.T) {
	r := newRig(t)
	r.look(shop(0, 0, 0), 5*time.Second)
	r.look(shop(0, 0, 28), 5*time.Second)
	r.look(shop(0, 28, 28), 0)
	equal(t, "the pool's events", []string{"scaling 1 [default] web From 0 to 28 replicas."}, r.events("pool=default"))
}

func TestAWorkloadHasItsFewestReadyPodsAndNoCountFromBeforeAGap(t *testing.T) {
	r := newRig(t)
	r.look(shop(6, 0, 6), 5*time.Second)
	r.look(shop(3, 0, 6), 5*time.Second)
	r.look(shop(6, 0, 6), 140*time.Second)
	r.recorder = r.Recorder()
	r.look(shop(2, 0, 2), 0)
	equal(t, "Ready of wanted", []string{"3/6", "2/2"},
		lists.Map(r.chart("workload="+web.String()).Replicas, func(c timeline.Replicas) string { return fmt.Sprint(c.Ready, "/", c.Wanted) }))
}

func TestPagesOfEventsLoseAndRepeatNone(t *testing.T) {
	r := newRig(t)
	const nodes = 9000 // more than one page reads
	removals := make([]removal.Removal, nodes)
	for i := range removals {
		at := r.now.Add(-time.Duration(i*i/8000) * time.Second)
		removals[i] = removal.Removal{Node: fmt.Sprint("n", i), Pool: fmt.Sprint("p", i%2), Began: at, Gone: at, Cause: removal.Drift}
	}
	Check(t, r.removals.Add(t.Context(), r.Cluster.Cluster, removals))
	q, counted, pages := r.query("range=6h"), 0, 0
	for pages == 0 || !q.Before.IsZero() {
		page, err := r.Events(t.Context(), q)
		Check(t, err)
		for _, e := range page.Items {
			counted += e.Count
		}
		q.Before, pages = page.Next, pages+1
	}
	if counted != nodes || pages < 5 {
		t.Errorf("%d pages count %d of %d nodes", pages, counted, nodes)
	}
}

func TestOldSamplesAreThinnedAndThenForgotten(t *testing.T) {
	r := newRig(t)
	start, prune := r.now, r.Pruner(t.Context())
	for minute := range 120 {
		r.look(shop(2, map[int]int{30: 7}[minute], 2+minute%2), time.Minute)
	}
	equal(t, "the range that has every sample", "6h", r.chart("").Range)
	span := "from=" + start.Format(time.RFC3339) + "&to=" + r.now.Format(time.RFC3339)
	for _, want := range []struct{ days, points, minutesKept, rowsKept int }{{0, 120, 120, 120}, {3, 12, 0, 3}, {9, 2, 0, 3}} {
		r.now = start.Add(2*time.Hour).AddDate(0, 0, want.days)
		Check(t, prune())
		all := store.Span{To: r.now.Unix(), Step: 60}
		minutes, err := r.Store.Samples(t.Context(), store.Series{Cluster: r.Cluster.Cluster}, 60, all)
		Check(t, err)
		rows, err := r.Store.ReplicasDuring(t.Context(), store.Series{Cluster: r.Cluster.Cluster, Subject: web.String()}, all)
		Check(t, err)
		points, peak := r.chart(span).Points, int64(0)
		for _, p := range points {
			peak = max(peak, p.Pending)
		}
		got := []int{len(points), len(minutes), len(rows), int(peak)}
		equal(t, fmt.Sprint("after ", want.days, " days"), []int{want.points, want.minutesKept, want.rowsKept, 7}, got)
	}

	r.now = start.AddDate(0, 0, 31)
	Check(t, prune())
	equal(t, "the points after 31 days", 0, len(r.chart("range=30d").Points))
	r.recorder = r.Recorder()
	r.look(shop(2, 0, 3), 0)
	equal(t, "a workload that has not changed since", []timeline.Replicas{{Time: r.now, Wanted: 3, Ready: 2}}, r.chart("workload="+web.String()).Replicas)
}

func TestTheOldestRowsMakeRoom(t *testing.T) {
	r := newRig(t)
	Check(t, r.Store.Update(t.Context(), func(tx store.Tx) error {
		for i := range int64(10) {
			Check(t, tx.PutHappening(t.Context(), "c", store.Happening{Time: i + 1}))
			Check(t, tx.PutReplicas(t.Context(), "c", store.ReplicasAt{Workload: "a/b/c", Time: i + 1, Replicas: store.Replicas{Wanted: 1}}))
		}
		Check(t, tx.PruneHappenings(t.Context(), "c", 0, 3))
		return tx.PruneReplicas(t.Context(), 0, 3)
	}))
	happenings, err := r.Store.Happenings(t.Context(), store.HappeningQuery{Cluster: "c", Span: store.Span{To: 99}}, 99)
	Check(t, err)
	rows, err := r.Store.ReplicasDuring(t.Context(), store.Series{Cluster: "c", Subject: "a/b/c"}, store.Span{To: 99})
	Check(t, err)
	equal(t, "the oldest that are left", []int64{7, 7}, []int64{happenings[len(happenings)-1].Time, rows[0].Time})
}

func TestEveryRangeHasFewEnoughPoints(t *testing.T) {
	r := newRig(t)
	r.now = r.now.Add(17*time.Hour + 43*time.Minute + 5*time.Second)
	for name, step := range map[string]time.Duration{"1h": time.Minute, "6h": 2 * time.Minute, "24h": 10 * time.Minute, "7d": time.Hour, "30d": 4 * time.Hour} {
		if c := r.chart("range=" + name); c.Step() != step || !c.To.After(r.now) || c.To.Sub(c.From) > 181*step {
			t.Errorf("%s is from %s to %s by %s", name, c.From, c.To, c.Step())
		}
	}
}

func TestBadQueriesNameTheFix(t *testing.T) {
	r := newRig(t)
	for query, want := range map[string]string{
		"range=2h":       "Use 1h, 6h, 24h, 7d or 30d",
		"from=yesterday": "Write one such as",
		"kind=x":         "Use change, scaling",
		"cause=x":        "Use drift,",
		"workload=web":   "namespace/Kind/name",

		"kind=launch&cause=drift":                   "Only removals have a cause",
		"pool=a&workload=a/b/c":                     "not of both",
		"from=2027-01-02T10:00&to=2027-01-02T09:00": "not after the start",
		"from=2020-01-02T10:00&to=2020-01-02T11:00": "the last 30 days",
		"from=2999-01-02T10:00":                     "the last 30 days",
		"to=2020-01-02T11:00":                       "the last 30 days",
	} {
		values, _ := url.ParseQuery(query)
		q, err := timeline.ParseQuery(values, time.UTC)
		if err == nil {
			_, err = r.Chart(t.Context(), q)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("?%s: want %q; got %v", query, want, err)
		}
	}
}
