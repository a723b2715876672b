package web_test

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"
	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/web"
	"github.com/berth-dev/berth/web/metrics"
)

// pricedSite has a pool with a node on demand at $150 and one on spot at $60, a node group with one at $150, and an unpriced node.
func pricedSite(t *testing.T) *site {
	const sized = "status: {allocatable: {cpu: '4', memory: 16Gi}}"
	var objects fixture.Cluster
	objects.Types(fixture.Type{Price: 150.0 / words.HoursAMonth})
	objects.Pool("default")
	objects.Node(fixture.Node{Name: "node-a", Patch: sized}, fixture.Pod{CPU: "2"})
	objects.Node(fixture.Node{Name: "node-b", Spot: true, Patch: sized}, fixture.Pod{CPU: "2"})
	objects.Host("legacy-1", "a", sized, "metadata: {labels: {eks.amazonaws.com/nodegroup: legacy, node.kubernetes.io/instance-type: m-4}}")
	objects.Pod("legacy-1", fixture.Pod{Patch: "metadata: {ownerReferences: [{apiVersion: x/v1, kind: Sheet, name: '=1+1', uid: u, controller: true}]}"})
	objects.GroupNode("metal", "", 4, fixture.Pod{}, fixture.Pod{App: "db"})
	s := newSite(t, Start(t))
	s.Fill(t, s.cluster, &objects)
	s.serveBackends(t, withTypes{s.member, objects.Listing})
	return s
}

// withTypes is a cluster that was given a catalogue file.
type withTypes struct {
	change.Backend
	types *snapshot.Listing
}

func (w withTypes) Snapshot() *snapshot.Snapshot {
	s := w.Backend.Snapshot()
	s.FileTypes = w.types
	return s
}

// fixed is a cluster that stays in one state.
type fixed struct {
	change.Backend
	state *snapshot.Snapshot
}

func (f fixed) Name() string { return f.state.Cluster }

func (f fixed) Snapshot() *snapshot.Snapshot { return f.state }

// serveBackends moves the site to a server that has these clusters.
func (s *site) serveBackends(t *testing.T, backends ...change.Backend) {
	s.changes.Backends = backends
	s.Changes = change.New(s.changes)
	server := httptest.NewServer(web.New(s.Config))
	t.Cleanup(server.Close)
	s.url = server.URL
}

func (s *site) withToken(t *testing.T) *visitor {
	token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "reader", Role: auth.Viewer})
	Check(t, err)
	v := s.as(t, "")
	v.header.Set("Authorization", "Bearer "+token)
	return v
}

// shows wants the text of each match of a selector, with a space between elements.
func (p *page) shows(selector string, want ...string) *page {
	p.t.Helper()
	var got []string
	for _, element := range p.doc.Find(selector).EachIter() {
		html, err := element.Html()
		Check(p.t, err)
		spaced, err := goquery.NewDocumentFromReader(strings.NewReader(strings.ReplaceAll(html, "<", " <")))
		Check(p.t, err)
		got = append(got, strings.Join(strings.Fields(spaced.Text()), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		p.t.Errorf("%s on %s: %s", selector, p.Request.URL, diff)
	}
	return p
}

func TestAViewerSeesCostsOnThePages(t *testing.T) {
	t.Parallel()
	v := pricedSite(t).as(t, auth.Viewer)

	summary := v.get("/").follow("Cost").shows(".tiles .figure", "$360", "$95", "$265", "1").is(ok, "Berth has no price for 1 node", "a vCPU worth 8 GiB")
	summary.shows("#costliest-pools", "default $210 legacy $150 Other nodes unknown")
	summary.shows("#costliest-namespaces", "default $95 2 pods unpriced Idle $265")
	summary.follow("Savings").shows("nav [aria-current=page]", "Savings", "Savings").follow("By pool").shows("tbody tr",
		"default Karpenter pool 2 $140 $210 58%", "legacy Node group 1 $125 $150 42%", "Other nodes In no pool or group 1 unknown unknown 1 node unpriced")
	workloads := summary.follow("By namespace").shows("tbody tr", "default 5 7 vCPU 0 GiB $95 2 pods unpriced 26%").follow("default")
	workloads.shows("tbody [data-label='A month']", "$70 1 pod unpriced", "$25", "unknown 1 pod unpriced").shows("[aria-sort=descending]", "Cost a month")
	workloads.follow("Cost a month").shows("tbody th", "default/db", "default/=1+1", "default/web")
	v.get("/cost/workloads?state=unpriced&q=w").shows("tbody th", "default/web")
	v.get("/cost/workloads?sort=colour").is(invalid, "cannot be sorted by")

	v.get("/").shows("#cost", "Cost a month $360 $265 of it idle 1 node unpriced").shows("#pool-default [data-label='A month']", "$210")
	v.get("/pools/default").shows("#cost", "Cost a month $210 $140 of it idle")
	v.get("/nodes?sort=-cost").shows("[data-label='A month']", "$150", "$150", "$60", "unknown")
	v.get("/nodes/node-b").shows("#cost", "$60 ($40 idle)")
	v.get("/nodes/metal").shows("#cost", "unknown")
	v.get("/workloads/default/Deployment/web").is(ok, "Its requests cost $70 a month. This excludes 1 pod on nodes with no price.")
	v.get("/workloads/default/Deployment/db").is(ok, "Its cost is unknown")
	v.get("/fleet").is(ok, "The fleet costs $360 a month, $265 of it idle. That leaves out 1 unpriced node.")

	for _, path := range []string{
		"/", "/pools/default", "/nodes", "/nodes/node-a", "/workloads/default/Deployment/web", "/fleet", "/search?q=node",
		"/cost", "/cost/pools", "/cost/namespaces", "/cost/workloads",
	} {
		if times := strings.Count(v.get(path).text(), "list prices of compute"); times != 1 {
			t.Errorf("%s says %d times that these are list prices", path, times)
		}
	}
}

func TestTheDiscountComesOffOnDemandNodes(t *testing.T) {
	t.Parallel()
	admin := pricedSite(t).as(t, auth.Admin)
	const field = "onDemandDiscountPercent"
	for typed, want := range map[string]string{
		"100": "100 is not a discount", "-1": "-1 is not a discount", "12,5": "is not a number", "NaN": "is not a number", "Inf": "is not a number",
	} {
		refused := admin.get("/settings").set(field, typed).press("Review").is(invalid, want)
		if input := refused.doc.Find("[aria-invalid][autofocus]"); input.AttrOr("name", "") != field || input.AttrOr("value", "") != typed {
			t.Errorf("%s: the field is not marked, or has lost what was typed", typed)
		}
	}
	admin.get("/cost").shows("#cost .figure", "$360")
	admin.get("/settings").set(field, "16.7 %").press("Review").apply().is(ok, "Change 1")
	admin.get("/settings").set("displayName", "Production").press("Review").apply().is(ok, "Change 2")
	admin.get("/cost").shows("#cost .figure", "$310").is(ok, "less 16.7% on demand")
	admin.get("/settings").set(field, "").press("Review").apply().is(ok, "Change 3")
	admin.get("/cost").shows("#cost .figure", "$360").lacks("on demand")
}

func TestCostsInTheAPI(t *testing.T) {
	t.Parallel()
	v := pricedSite(t).withToken(t)
	for _, c := range []struct{ path, field, want string }{
		{"/cost", "cost", "$360"}, {"/cost", "idle", "$265"}, {"/fleet/cost", "cost", "$360"},
		{"/pools/default", "cost.idle", "$140"}, {"/nodes/node-b", "node.cost", "$60"}, {"/nodes/node-b", "idle", "$40"},
		{"/workloads/default/Deployment/web", "cost.cost", "$70"},
	} {
		reply, err := tree.Parse([]byte(v.get(api.Prefix + c.path).body))
		Check(t, err)
		amount, err := tree.As[cost.Amount](reply.At(strings.Split(c.field, ".")...))
		if err != nil || amount.String() != c.want || words.Monthly(amount.Monthly/words.HoursAMonth) != c.want {
			t.Errorf("%s of %s is %+v, want %s; error: %v", c.field, c.path, amount, c.want, err)
		}
	}
	v.get(api.Prefix+"/cost").is(ok, `"nodes":4,"unpricedNodes":1`, `"source":"file"`)
	v.get(api.Prefix+"/cost/pools?kind=other").is(ok, `{"kind":"other","nodes":1,"unpricedNodes":1}`)
	v.get(api.Prefix+"/cost/workloads?q=db").is(ok, `"unpricedPods":1`).lacks(`"cost"`)
	v.get(api.Prefix+"/nodes/metal").is(ok, `"name":"metal"`).lacks(`"cost"`, `"idle"`)
	v.get(api.Prefix+"/cost/namespaces?pool=default").is(invalid, `"path":"pool"`)
}

func (p *page) rows() [][]string {
	p.t.Helper()
	rows, err := csv.NewReader(strings.NewReader(p.body)).ReadAll()
	Check(p.t, err)
	if !strings.HasPrefix(p.Header.Get("Content-Type"), "text/csv") || !strings.HasPrefix(p.Header.Get("Content-Disposition"), "attachment") {
		p.t.Fatalf("%s is no download: %s, %v", p.Request.URL, p.Status, p.Header)
	}
	return rows
}

func TestCostsAsCSV(t *testing.T) {
	t.Parallel()
	rows := pricedSite(t).as(t, auth.Viewer).get("/cost").follow("Download").rows()
	want := []string{
		"level,namespace,kind,name,pool,monthly_usd,idle_monthly_usd,nodes,unpriced_nodes,pods,unpriced_pods",
		"cluster,,," + clusterName + ",,360.00,265.00,4,1,,",
		"pool,,other,,,,,1,1,,",
		"pool,,pool,default,,210.00,140.00,2,0,,",
		"pool,,group,legacy,,150.00,125.00,1,0,,",
		"node,,group,legacy-1,legacy,150.00,125.00,1,0,,",
		"node,,other,metal,,,,1,1,,",
		"node,,pool,node-a,default,150.00,100.00,1,0,,",
		"node,,pool,node-b,default,60.00,40.00,1,0,,",
		"namespace,default,,default,,95.00,,,,5,2",
		"workload,default,Sheet,'=1+1,,25.00,,,,1,0",
		"workload,default,Deployment,db,,,,,,1,1",
		"workload,default,Deployment,web,,70.00,,,,3,1",
	}
	if diff := cmp.Diff(want, lists.Map(rows, func(row []string) string { return strings.Join(row[2:13], ",") })); diff != "" {
		t.Error(diff)
	}
	if cluster := rows[1]; cluster[0] != clusterName || cluster[1] == "" || !strings.Contains(cluster[13], "list prices of compute") {
		t.Errorf("the cluster's row lacks its name, time or note: %q", cluster)
	}
}

// costSeries scrapes the metrics, and rounds their values.
func (s *site) costSeries(t *testing.T) (series []string) {
	scrape := httptest.NewRecorder()
	metrics.New("test", s.Changes, s.Accounts.Store).Handler(s.Log).ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(strings.ReplaceAll(scrape.Body.String(), clusterName, "c")) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if strings.Contains(name, "_cost_") || strings.Contains(name, "_unpriced_") {
			number, err := strconv.ParseFloat(value, 64)
			Check(t, err)
			series = append(series, fmt.Sprintf("%s %.0f", name, number))
		}
	}
	return series
}

func TestCostsAsMetrics(t *testing.T) {
	t.Parallel()
	want := []string{
		`berth_cluster_idle_monthly_cost_dollars{cluster="c"} 265`,
		`berth_cluster_monthly_cost_dollars{cluster="c"} 360`,
		`berth_cluster_unpriced_nodes{cluster="c"} 1`,
		`berth_namespace_monthly_cost_dollars{cluster="c",namespace="default"} 95`,
		`berth_namespace_unpriced_pods{cluster="c",namespace="default"} 2`,
		`berth_pool_idle_monthly_cost_dollars{cluster="c",kind="group",pool="legacy"} 125`,
		`berth_pool_idle_monthly_cost_dollars{cluster="c",kind="pool",pool="default"} 140`,
		`berth_pool_monthly_cost_dollars{cluster="c",kind="group",pool="legacy"} 150`,
		`berth_pool_monthly_cost_dollars{cluster="c",kind="pool",pool="default"} 210`,
		`berth_pool_unpriced_nodes{cluster="c",kind="group",pool="legacy"} 0`,
		`berth_pool_unpriced_nodes{cluster="c",kind="other",pool=""} 1`,
		`berth_pool_unpriced_nodes{cluster="c",kind="pool",pool="default"} 0`,
	}
	if diff := cmp.Diff(want, pricedSite(t).costSeries(t)); diff != "" {
		t.Error(diff)
	}
}

func TestACostThatIsUnknownIsNeverZero(t *testing.T) {
	t.Parallel()
	s := pricedSite(t)
	priced := s.changes.Backends[0]
	like := func(name string, edit func(*snapshot.Snapshot)) fixed {
		state := priced.Snapshot()
		state.Cluster = name
		edit(state)
		return fixed{state: state}
	}
	s.serveBackends(t, priced,
		like("down", func(s *snapshot.Snapshot) { s.Health = snapshot.Health{State: snapshot.Failed} }),
		like("metal", func(s *snapshot.Snapshot) { s.FileTypes = nil }),
		like("blind", func(s *snapshot.Snapshot) { s.Health.Blind = []string{"pods"} }),
	)
	v := s.as(t, auth.Viewer)
	v.get("/cost?cluster=down").is(ok, "cannot reach this cluster").lacks("$")
	v.get("/cost/export?cluster=down").is(http.StatusServiceUnavailable, "its cost is unknown")
	v.get("/cost?cluster=metal").shows(".tiles .figure", "unknown", "unknown", "unknown", "4").is(ok, "Berth knows no prices").lacks("$")
	v.get("/cost?cluster=blind").shows(".tiles .figure", "$360", "unknown", "unknown", "1")
	v.get("/cost/namespaces?cluster=blind").is(ok, "Berth may not read pods").lacks("0 namespaces")
	fleet := v.get("/fleet").is(ok, "The fleet costs $720 a month. That leaves out the cluster down and 6 unpriced nodes.")

	clusters := lists.Pick(fleet.follow("Download").rows(), func(row []string) (string, bool) { return strings.Join(row[5:11], ","), row[2] == "cluster" })
	if diff := cmp.Diff([]string{clusterName + ",,360.00,265.00,4,1", "down,,,,,", "metal,,,,4,4", "blind,,360.00,,4,1"}, clusters); diff != "" {
		t.Error(diff)
	}
	series := lists.Filter(s.costSeries(t), func(line string) bool {
		return strings.HasPrefix(line, "berth_cluster") && !strings.Contains(line, `"c"`)
	})
	want := []string{
		`berth_cluster_monthly_cost_dollars{cluster="blind"} 360`,
		`berth_cluster_unpriced_nodes{cluster="blind"} 1`,
		`berth_cluster_unpriced_nodes{cluster="metal"} 4`,
	}
	if diff := cmp.Diff(want, series); diff != "" {
		t.Error(diff)
	}
	script := s.withToken(t)
	script.get(api.Prefix+"/cost/export?cluster=down").is(http.StatusServiceUnavailable, "down is failed")
	script.get(api.Prefix+"/fleet/cost").is(ok, `"uncounted":["down"]`)
}
