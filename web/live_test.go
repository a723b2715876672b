package web_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/web"
)

// still is a cluster that never changes.
type still struct {
	change.Backend
	state *snapshot.Snapshot
}

func (s still) Name() string { return s.state.Cluster }

func (s still) Snapshot() *snapshot.Snapshot { return new(*s.state) }

func stillCluster(name string, state snapshot.State, objects *fixture.Cluster) change.Backend {
	cluster := objects.Snapshot()
	cluster.Cluster, cluster.Health.State = name, state
	if state == snapshot.Failed {
		cluster.Health.Since = time.Time{}
	}
	return still{state: cluster}
}

// viewerOf is signed in to a site on such clusters, and has a token for its API too.
func viewerOf(t *testing.T, clusters ...change.Backend) *visitor {
	db, err := store.Open(t.Context(), t.TempDir())
	Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	log, now := slog.New(slog.NewTextHandler(t.Output(), nil)), func() time.Time { return fixture.Now }
	changes := change.New(change.Config{Store: db, Backends: clusters, Kinds: kind.All, Now: now, Log: log})
	s := &site{Config: web.Config{
		Changes: changes, Removals: removal.NewLog(db, changes, now), CookieKeys: [2][]byte{make([]byte, 32), make([]byte, 32)}, Now: now, Log: log,
		Accounts: auth.Accounts{Store: db, Now: time.Now, Throttle: &auth.Throttle{}, HashCost: auth.HashCost{Kibibytes: 8, Passes: 1}},
	}}
	server := httptest.NewServer(web.New(s.Config))
	t.Cleanup(server.Close)
	s.url = server.URL
	token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "script", Role: auth.Viewer})
	Check(t, err)
	v := s.as(t, auth.Viewer)
	v.header.Set("Authorization", "Bearer "+token)
	return v
}

func replyOf[T any](v *visitor, path string) (reply T) {
	v.t.Helper()
	p := v.get("/api/v1" + path)
	if p.StatusCode != http.StatusOK {
		v.t.Fatalf("%s: %d %s", path, p.StatusCode, p.body)
	}
	Check(v.t, json.Unmarshal([]byte(p.body), &reply))
	return reply
}

func (p *page) texts(selector string) []string {
	return p.doc.Find(selector).Map(func(_ int, s *goquery.Selection) string { return strings.Join(strings.Fields(s.Text()), " ") })
}

func webOn(nodes ...string) *fixture.Cluster {
	var objects fixture.Cluster
	objects.Pool("default")
	for _, name := range nodes {
		objects.Node(fixture.Node{Name: name}, fixture.Pod{})
	}
	return &objects
}

func TestEveryViewAgreesOnWhatIsSpot(t *testing.T) {
	t.Parallel()
	var objects fixture.Cluster
	objects.Listing = &snapshot.Listing{Types: []snapshot.ListedType{{Name: "big", Offerings: []snapshot.ListedOffering{
		{Zone: "a", CapacityType: "spot", Price: 0.1}, {Zone: "a", CapacityType: "on-demand", Price: 1},
	}}}}
	spot := []string{
		"eks.amazonaws.com/capacityType: SPOT", "kubernetes.azure.com/scalesetpriority: spot", "kubernetes.azure.com/priority: spot",
		`cloud.google.com/gke-spot: "true"`, `cloud.google.com/gke-preemptible: "true"`, "cloud.google.com/gke-provisioning: preemptible",
		"node.kubernetes.io/lifecycle: spot", "lifecycle: Ec2Spot",
	}
	for i, label := range append(spot, "eks.amazonaws.com/capacityType: ON_DEMAND", "kubernetes.azure.com/priority: regular") {
		objects.Add(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: n%d, labels: {%s, %s: a, node.kubernetes.io/instance-type: big}},
			status: {allocatable: {cpu: "1", memory: 4Gi, pods: "9"}, conditions: [{type: Ready, status: "True"}]}}`, i, label, fixture.Zone))
		objects.Pod(fmt.Sprint("n", i), fixture.Pod{})
	}
	v := viewerOf(t, stillCluster("prod", snapshot.Live, &objects))
	tile := v.get("/").texts("#spot dd")
	if !slices.Equal(tile, []string{"80%", "8 nodes"}) {
		t.Errorf("the tile has %q", tile)
	}
	v.get("/workloads/default/Deployment/web").is(ok, "8 on spot")
	v.get("/cost").is(ok, "Cost a month$2,040")
	v.get("/what-if?lose-spot").answer().is(ok, "All spot capacity is lost, with 8 nodes")
}

func TestSearchCoversEveryCluster(t *testing.T) {
	t.Parallel()
	v := viewerOf(t, stillCluster("one", snapshot.Live, webOn("n1")), stillCluster("two", snapshot.Live, webOn("n2")),
		stillCluster("old", snapshot.Stale, webOn("n3")), stillCluster("down", snapshot.Failed, new(fixture.Cluster)))
	p := v.get("/search?cluster=two&q=web").is(ok, "down was not searched")
	got := p.texts(".matches .lead, .matches .health")
	if !slices.Equal(got, []string{"In two", "In one", "Live", "In old", "Stale"}) {
		t.Errorf("the clusters are %q", got)
	}
	v.get("/search?cluster=two&q=n1").is(ok, "Nothing in two matches").follow("n1").is(ok, "default/web-1")

	r := replyOf[inventory.Results](v, "/search?cluster=two&q=web")
	others := lists.Map(r.OtherClusters, func(c inventory.ClusterResults) string { return fmt.Sprint(c.Cluster, " ", c.State, " ", c.Pods.Total) })
	if r.Pods.Total != 1 || r.Pods.Items[0].Node != "n2" || !slices.Equal(others, []string{"one live 1", "old stale 1", "down failed 0"}) {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyALiveClusterSaysThatSomethingDoesNotExist(t *testing.T) {
	t.Parallel()
	v := viewerOf(t, stillCluster("up", snapshot.Live, webOn()), stillCluster("old", snapshot.Stale, webOn()),
		stillCluster("down", snapshot.Failed, new(fixture.Cluster)))
	for _, path := range []string{"/workloads/default/Deployment/web", "/nodes/n1"} {
		v.get(path+"?cluster=up").is(http.StatusNotFound, "Not found")
		v.get(path+"?cluster=old").is(ok, "old is not connected").lacks("Not found")
		v.get(path+"?cluster=down").is(ok, "down is not connected").lacks("Not found")
	}
	v.get("/pools/default?cluster=down").is(ok, "cannot reach this cluster")
	v.get("/removals?cluster=old").is(ok, "This is the last known state", "Stale")
}

func TestRemovalsAreFiltered(t *testing.T) {
	t.Parallel()
	v := viewerOf(t, stillCluster("prod", snapshot.Live, webOn()))
	tenants := []removal.Tenant{{WorkloadRef: snapshot.ParseWorkloadRef("default/Deployment/web"), Pods: 1}}
	Check(t, v.site.Removals.Add(t.Context(), "prod", []removal.Removal{
		{Node: "a", Pool: "default", Cause: removal.Drift, Workloads: tenants, Began: fixture.Now, BeganUnknown: true},
		{Node: "b", Pool: "default", Cause: removal.Expiry},
		{Node: "c", Cause: removal.Expiry, Workloads: tenants},
	}))
	for query, want := range map[string]string{
		"": "c b a", "cause=expiry": "c b", "pool=default": "b a", "pool=-": "c", "node=b": "b", "workload=default/Deployment/web": "c a",
		"workload=default/Deployment/web&cause=expiry&node=c": "c", "cause=drift&pool=-": "",
	} {
		onPage := v.get("/removals?" + query).texts("#removals td:nth-child(2) a")
		inAPI := lists.Map(replyOf[removal.History](v, "/removals?"+query).Removals, func(r removal.Removal) string { return r.Node })
		if strings.Join(onPage, " ") != want || strings.Join(inAPI, " ") != want {
			t.Errorf("%s: want %q; the page has %q, and the API %q", query, want, onPage, inAPI)
		}
	}
	v.get("/removals?cause=fate").is(invalid, `There is no cause "fate"`)
	v.get("/removals?node=a").is(ok, "Unknown, before Thu 14 Jan, 14:50")
}

func TestListsKeepTheirFiltersAndNameTheirRows(t *testing.T) {
	t.Parallel()
	v := viewerOf(t, stillCluster("prod", snapshot.Live, webOn("n1", "n2", "other")))
	query := v.get("/nodes?q=n&state=ready&sort=-cpu").follow("2 nodes").Request.URL.RawQuery
	if query != "cluster=prod&pool=default&q=n&sort=-cpu&state=ready&zone=a" {
		t.Errorf("a cell of the map leads to %s", query)
	}
	for path, filter := range map[string][2]string{"/pods": {"workload", "default/Deployment/web"}, "/nodes": {"node", "n1"}} {
		got := v.get(path + "?" + filter[0] + "=" + filter[1]).values.Get(filter[0])
		if got != filter[1] {
			t.Errorf("the form of %s has the %s %q", path, filter[0], got)
		}
	}
	for _, path := range []string{
		"/pods", "/workloads", "/nodes", "/nodes/n1", "/search?q=e", "/workloads/default/Deployment/web", "/cost/pools", "/cost/namespaces", "/cost/workloads",
	} {
		ids := v.get(path).doc.Find("#live tbody tr").Map(func(_ int, row *goquery.Selection) string { return row.AttrOr("id", "") })
		if len(ids) == 0 || slices.Contains(ids, "") || len(lists.Distinct(ids)) != len(ids) {
			t.Errorf("the rows of %s have the ids %q", path, ids)
		}
	}
}

func TestARefusedFilterComesBackInItsForm(t *testing.T) {
	t.Parallel()
	v := viewerOf(t, stillCluster("prod", snapshot.Live, webOn("n1")))
	for _, path := range []string{"/pods", "/pending", "/removals", "/timeline"} {
		p := v.get(path+"?workload=web").is(invalid, "Name a workload as namespace/name")
		if p.doc.Find("[name=workload][aria-invalid]").AttrOr("value", "") != "web" || p.doc.Find("#live").Length() > 0 {
			t.Errorf("%s: want the form with its mistake, and no list; got %s", path, p.body)
		}
	}
	for _, path := range []string{"/pods", "/workloads", "/nodes", "/pending", "/removals", "/timeline", "/cost/pools", "/cost/namespaces", "/cost/workloads"} {
		p := v.get(path+"?page=last").is(invalid, "page must be a whole number")
		if p.doc.Find("[aria-invalid]").Length() > 0 {
			t.Errorf("%s blames a field for its address", path)
		}
		p.follow("Clear").is(ok).lacks("whole number")
	}
	v.get("/nodes?capacity=cheap").is(invalid, "Use spot, on-demand or reserved.")
}

func TestTheDriftedTileCountsWhatItsListHas(t *testing.T) {
	t.Parallel()
	objects := webOn("current")
	objects.Node(fixture.Node{Name: "waiting", Drifted: "NodePoolDrifted"})
	objects.Node(fixture.Node{Name: "going", Drifted: "NodePoolDrifted", Patch: "spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}"})
	v := viewerOf(t, stillCluster("prod", snapshot.Live, objects))

	list := v.get(v.get("/").labelled("#drifted a", "2").AttrOr("href", "")).is(ok, "going", "waiting")
	list.labelled("#total", "2 nodes")
	v.get("/nodes?state=draining").labelled("#total", "1 node")
}

func TestPagesSayAThingOnceAndHaveNoEmptyCards(t *testing.T) {
	t.Parallel()
	var objects fixture.Cluster
	objects.Pool("default", `spec: {disruption: {consolidationPolicy: WhenEmpty}}`)
	for _, name := range []string{"n1", "n2", "n3"} {
		objects.Node(fixture.Node{Name: name}, fixture.Pod{})
		for reason, message := range map[string]string{"DisruptionBlocked": "Node isn't initialized", "Unconsolidatable": "Node is not empty"} {
			objects.Add(fmt.Sprintf(`{kind: Event, metadata: {name: %[1]s-%[2]s}, involvedObject: {kind: Node, name: %[1]s}, reason: %[2]s, message: %[3]q,
				lastTimestamp: "2027-01-14T14:49:00Z"}`, name, reason, message))
		}
	}
	objects.Node(fixture.Node{Name: "idle"})
	v := viewerOf(t, stillCluster("prod", snapshot.Live, &objects))
	text := v.get("/pools/default").is(ok, "Each of these 3 nodes: This pool removes only empty nodes.").lacks("isn't initialized").text()
	for _, once := range []string{"removes only empty nodes", "Node is not empty", "It is empty"} {
		times := strings.Count(text, once)
		if times != 1 {
			t.Errorf("%q stands %d times in %s", once, times, text)
		}
	}
	v.get("/nodes/n1").is(ok, "Node is not empty").lacks("isn't initialized")
	for path, want := range map[string][]string{
		"/nodes/idle": {}, "/workloads/default/Deployment/web": {"Timeline", "Where it runs", "If a zone fails", "3 pods"},
	} {
		cards := v.get(path).texts(".card h2")
		if !slices.Equal(cards, want) {
			t.Errorf("%s has the cards %q", path, cards)
		}
	}
	v.get("/workloads/default/Deployment/web").is(ok, "No node removal affected this workload in the last 30 days.")
}

func TestAPoolsSettingsHaveItsWindow(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	s.addPool(t, "default")
	s.as(t, auth.Editor).get("/pools/default/edit").set("window.days", "Sat").set("window.start", "02:00").set("window.duration", "4h").
		press("Review").apply().is(ok, "applied")
	viewer := s.as(t, auth.Viewer)
	Eventually(t, func() error {
		cells := viewer.get("/pools/default").texts("#settings tr:contains('Consolidation window') td")
		want := []string{"Consolidation window", `Sat from 02:00 for 4h, UTC Applies to Underutilized nodes Set by override "default"`}
		return Unless(slices.Equal(cells, want), "the row has %q", cells)
	})
}
