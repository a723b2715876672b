package web_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/views"
)

var plantedValue = regexp.MustCompile(`(?i).{0,80}` + secret + `[\w-]*`)

func hasNoSecret(t *testing.T, what, text string) {
	t.Helper()
	if strings.Contains(strings.ToLower(text), secret) {
		t.Errorf("%s has a secret: %q", what, plantedValue.FindAllString(text, 3))
	}
}

// secretsIn lists the exported fields that lead to a secret. Quoted text is left to the response's writer.
func secretsIn(v reflect.Value, path string) (found []string) {
	switch v.Kind() {
	case reflect.String:
		if strings.Contains(visible.Text(v.String()), secret) {
			return []string{path}
		}
	case reflect.Pointer, reflect.Interface:
		return secretsIn(v.Elem(), path)
	case reflect.Slice, reflect.Map:
		for key, entry := range v.Seq2() {
			found = append(found, secretsIn(entry, fmt.Sprint(path, "[", key, "]"))...)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				found = append(found, secretsIn(value, path+"."+field.Name)...)
			}
		}
	}
	return found
}

func has(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q: %.3000s", what, part, text)
		}
	}
}

// reader has a session and a token.
func (s *plantedSite) reader(t *testing.T, role auth.Role) (*visitor, api.Client) {
	token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "ci", Role: role})
	Check(t, err)
	v := s.as(t, role)
	v.header.Set("Authorization", "Bearer "+token)
	return v, api.Client{URL: s.url, Token: token, HTTP: http.DefaultClient}
}

func zonesWith(value string) document.Document {
	templates := "{templates: [{name: p, env: [{name: TOKEN, value: " + value + "}], annotations: {b: " + value + "}}]}"
	return document.New(document.Ref{Kind: zone.KindName, Name: "zones"}, fixture.Patch(tree.Of(mysql), templates))
}

func documentOf(kind, name, spec string) document.Document {
	return document.New(document.Ref{Kind: kind, Name: name}, fixture.YAML(spec))
}

var editingDocuments = []document.Document{
	documentOf("AutoscalerProfile", "quick", "settings: {scan-interval: 5s, max-empty-bulk-delete: 3}"),
	documentOf("ZoneTemplates", "web", "{namespace: default, workload: Deployment/web, antiAffinity: Soft}"),
	documentOf("PoolOverride", "disk", "{pool: default, weight: 5, amiFamily: AL2023}"),
	documentOf("RuntimeClass", "kata", "overhead: {podFixed: {cpu: 1}}"),
}

// makeHistory has every planted object changed through Berth, by an export and from outside, which leaves drift.
func (s *plantedSite) makeHistory(t *testing.T) {
	await := func(object, field string) {
		Eventually(t, func() error {
			found, _, err := s.Changes.History.Search(t.Context(), history.Filter{Object: object, Field: field}, 0, 1)
			return Unless(err == nil && len(found) > 0, "no change to %s of %s: %v", field, object, err)
		})
	}
	await("EC2NodeClass/old", "userData")
	Eventually(t, func() error {
		baselines, err := s.changes.Store.Baselines(t.Context(), clusterName)
		return Unless(err == nil && len(baselines) >= 8, "%d objects have been seen: %v", len(baselines), err)
	})
	documents := append(slices.Clone(editingDocuments), zonesWith(plant("@document", "first")))
	_, _, err := s.Changes.Apply(t.Context(), auth.Actor{Name: "ci", Role: auth.Editor},
		change.Proposal{Put: documents, Cluster: clusterName, Export: true}, change.ApplyOptions{Reason: "because", AcknowledgeAll: true, Typed: []string{"db"}})
	Check(t, err)
	s.change(t, change.Proposal{Put: documents, Cluster: clusterName})

	s.Put(t, plantedCluster("second").Manifest())
	for _, cloud := range []string{"EC2NodeClass", "NodeClass", "AKSNodeClass"} {
		await(cloud+"/default", "userData")
	}
	await("NodePool/default", "annotations")
	await(autoscalerRef.String(), "token")
	await(shopRef.String(), "token")
	await("Cluster/default/db", "systemAccounts")
}

// everyPage is the address of each reader's route, and of all that those link to, as pages and in the API.
func (s *plantedSite) everyPage(t *testing.T, v *visitor) map[string]*page {
	concrete := strings.NewReplacer("nodes/:name", "nodes/a", ":namespace/:kind/:name", "default/Deployment/web", ":name", "default", ":id", "1")
	queries := map[string]string{
		"/object": "?object=EC2NodeClass/default", "/layout": "?namespace=default&database=db&component=mysql", "/search": "?q=web",
		"/what-if": "?replace-all&scale=*=2x",
	}
	var queue []string
	for _, route := range s.routes {
		// Only a link has the id of a part that is being worked out.
		if route.Method == http.MethodGet && rules["GET "+route.Path] == readers && route.Path != "/working/:id" {
			path := concrete.Replace(route.Path)
			queue = append(queue, path+queries[path[strings.LastIndex(path, "/"):]])
		}
	}
	routes, pages := len(queue), map[string]*page{}
	for i := 0; i < len(queue); i++ {
		address := queue[i]
		if pages[address] != nil {
			continue
		}
		p := v.get(address)
		pages[address] = p
		if i < routes && p.StatusCode != http.StatusOK || p.StatusCode == http.StatusInternalServerError {
			t.Errorf("%s: %s: %s", address, p.Status, p.text())
		}
		if i < routes {
			queue = append(queue, p.Request.URL.Path+"?cluster=locked")
		}
		for _, link := range p.doc.Find(`main a[href^="/"]`).EachIter() {
			if next := contentOf(t, link.AttrOr("href", "")); next != "" {
				queue = append(queue, next, api.Prefix+strings.Replace(next, "/changes/object", "/object", 1))
			}
		}
	}
	return pages
}

// contentOf leaves out of a link what only sorts or narrows a list.
func contentOf(t *testing.T, href string) string {
	link, err := url.Parse(href)
	Check(t, err)
	query := url.Values{}
	for _, name := range []string{"object", "at", "namespace", "database", "component", "sharding", "workload", "pool"} {
		if link.Query().Has(name) {
			query[name] = link.Query()[name]
		}
	}
	return strings.TrimSuffix(link.EscapedPath()+"?"+query.Encode(), "?")
}

// file is an object as Git would have it, with replacements made in its text.
func (s *plantedSite) file(t *testing.T, ref plan.ObjectRef, oldNew ...string) []manifest.Manifest {
	text := strings.NewReplacer(oldNew...).Replace(string(gitops.Clean(s.Get(t, ref))))
	return []manifest.Manifest{{Object: fixture.YAML(text)}}
}

func planned(t *testing.T, client api.Client, request api.PlanRequest) plan.Plan {
	t.Helper()
	request.Cluster = clusterName
	p, err := client.Plan(t.Context(), request)
	Check(t, err)
	return p
}

func TestViewersGetNoSecret(t *testing.T) {
	t.Parallel()
	s := newPlantedSite(t)
	s.makeHistory(t)
	_, ci := s.reader(t, auth.Viewer)
	_, editor := s.reader(t, auth.Editor)
	databaseRef := zone.Ref(mysql)
	plannable := []plan.ObjectRef{pool.Ref("default"), classRef, autoscalerRef, databaseRef}

	t.Run("on any route", func(t *testing.T) {
		viewer, _ := s.reader(t, auth.Viewer)
		pages := s.everyPage(t, viewer)
		for address, p := range pages {
			hasNoSecret(t, address, p.body+fmt.Sprint(p.Header))
			hasNoSecret(t, address+", for the UID that salts fingerprints,", strings.ReplaceAll(p.body, plan.UID(s.cluster.Snapshot().Pool("default").Body), secret))
		}
		has(t, "history", pages["/api/v1/changes"].body, "/spec/userData", "--token=(hidden)", "--scan-interval=5s", "PASSWORD")
		has(t, "a cluster's page", pages["/?cluster=locked"].text(), "the credential plugin sh failed")
		has(t, "the Pending pods", pages["/pending"].text(), "LaunchFailed. NodeClaim stuck: (hidden)")
		has(t, "the autoscaler", pages["/autoscaler"].text(), "QUOTA: (hidden)")
		has(t, "an error", pages["/api/v1/pools/default?cluster=locked"].body, `"error"`, "the credential plugin sh failed")
		has(t, "the savings", pages[contentOf(t, pages["/savings"].labelled("a", "Show the savings").AttrOr("href", ""))].text(), "Cluster data from")
		answer := pages["/what-if?replace-all&scale=*=2x"].labelled("a", "Show the answer").AttrOr("href", "")
		has(t, "a scenario", pages[contentOf(t, answer)].text(), "Every node is replaced")
		has(t, "the inbox", pages["/inbox"].text(), "instances[p].env[TOKEN] was changed")
	})

	t.Run("while an editor reads the text without its marks", func(t *testing.T) {
		whole, _ := s.reader(t, auth.Editor)
		whole.get("/pending").is(http.StatusOK, "NodeClaim stuck: ", secret).lacks("⟦", "⟧")
		has(t, "the API", whole.get(api.Prefix+"/pending").body, "NodeClaim stuck: ⟦")
	})

	t.Run("and the same answers as an editor", func(t *testing.T) {
		viewer, _ := s.reader(t, auth.Viewer)
		whole, _ := s.reader(t, auth.Editor)
		for _, path := range []string{
			"/clusters", "/pools/default/nodes", "/autoscaler", "/zones", "/zones/layout?namespace=default&database=db&component=mysql", "/runtime-classes", "/pending",
		} {
			answer := func(v *visitor) string {
				body := string(visible.JSON([]byte(v.get(api.Prefix+path).is(http.StatusOK, "{").body)))
				return regexp.MustCompile(`"asOf":"[^"]*"`).ReplaceAllString(body, "")
			}
			Eventually(t, func() error {
				diff := cmp.Diff(answer(whole), answer(viewer))
				return Unless(diff == "", "%s, -editor +viewer:\n%s", path, diff)
			})
		}
		pool := s.Changes.As(t.Context(), auth.Actor{Role: auth.Viewer}).Snapshots()[0].Pool("default")
		if pool.Hash() != s.cluster.Snapshot().Pool("default").Hash() {
			t.Error("a viewer's pool has another hash, so its nodes would seem drifted")
		}
	})

	t.Run("in all that a handler can get hold of", func(t *testing.T) {
		within := func(role auth.Role) []string {
			v := s.Changes.As(t.Context(), auth.Actor{Role: role})
			holdings, holdingsErr := v.Holdings(clusterName)
			latest, latestErr := v.Document(holdings.OfKind(zone.KindName)[0].Ref)
			drifts, driftsErr := v.Drifts(clusterName)
			changes, _, err := v.Search(history.Filter{}, 0, 100)
			Check(t, errors.Join(holdingsErr, latestErr, driftsErr, err))
			cluster := v.Snapshots()[0]
			return secretsIn(reflect.ValueOf([]any{
				v.Snapshots(), cluster.Workloads(snapshot.WorkloadKinds...), cluster.LaunchFailures(), holdings, latest, drifts, changes,
				cluster.ConfigMap("kube-system", snapshot.StatusConfigMap),
			}), "")
		}
		if found := within(auth.Viewer); len(found) > 0 || len(within(auth.Editor)) < 20 {
			t.Errorf("a viewer has %q, and an editor only %d secrets", found, len(within(auth.Editor)))
		}
	})

	t.Run("in a live fragment that an auditor has just had", func(t *testing.T) {
		live := func(v *visitor) string {
			v.header.Set("HX-Trigger", views.LiveFragment)
			return v.get("/?cluster=locked").body
		}
		auditor, viewer := s.as(t, auth.Auditor), s.as(t, auth.Viewer)
		has(t, "the auditor's", live(auditor), secret)
		fragment := live(viewer)
		has(t, "the viewer's", fragment, "the credential plugin sh failed")
		hasNoSecret(t, "the viewer's", fragment)
	})

	t.Run("which other roles get", func(t *testing.T) {
		auditor, _ := s.reader(t, auth.Auditor)
		has(t, "history", auditor.get("/api/v1/changes").body, strings.Fields(plant("@before @key @export @accepted @finding @error @why @document", "old")+
			plant(" @user-data @tag @flag @value @env @header @probe @script @pool @seed @map @template-annotation", "second"))...)
		for _, address := range []string{
			"/?cluster=locked", "/api/v1/clusters", "/api/v1/pools/default", "/changes/object?object=EC2NodeClass/default", "/pending", "/autoscaler",
		} {
			has(t, address, auditor.get(address).body, secret)
		}
	})

	t.Run("by history's filter", func(t *testing.T) {
		for field, found := range map[string]bool{plant("@key", "old"): false, plant("@key", "second"): false, "extras": true} {
			filter := url.Values{"field": {field}}
			all, err := editor.Search(t.Context(), filter)
			Check(t, err)
			viewer, _ := s.reader(t, auth.Viewer)
			page := fixture.YAML(viewer.get("/api/v1/changes?limit=1&" + filter.Encode()).body)
			if len(all) == 0 || (page != `{"changes":[]}`) != found {
				t.Errorf("%s: an editor finds %d, and a viewer %.200s", field, len(all), page)
			}
		}
	})

	t.Run("in a plan", func(t *testing.T) {
		made := s.change(t, change.Proposal{Put: []document.Document{zonesWith(plant("@document", "reverted"))}, Cluster: clusterName})
		// An outside edit, which leaves drift to mend.
		s.Patch(t, databaseRef, string(plan.Content(fixture.YAML(strings.ReplaceAll(string(s.Get(t, databaseRef)), "reverted", "second")))))
		requests := []api.PlanRequest{
			{Revert: made.ID}, {Revert: made.ID, Export: true}, {Documents: editingDocuments, Export: true},
			{Remove: []document.Ref{zonesWith("a").Ref()}}, {Drift: &planner.ResolveDrift{Document: zonesWith("a").Ref()}},
			{Drift: &planner.ResolveDrift{Document: zonesWith("a").Ref(), Accept: true}},
		}
		for _, ref := range plannable {
			edited := s.file(t, ref, "second", "third")
			requests = append(requests, api.PlanRequest{Manifests: edited}, api.PlanRequest{Manifests: edited, Base: s.file(t, ref)})
		}
		for i, request := range requests {
			request.Cluster = clusterName
			hasNoSecret(t, fmt.Sprint("plan ", i), string(tree.Of(planned(t, ci, request))))
			has(t, fmt.Sprint("an editor's plan ", i), string(tree.Of(planned(t, editor, request))), secret)
			passedOn, err := editor.PlanWith(t.Context(), request, api.PlanOptions{AsViewer: true, Forecast: true})
			Check(t, err)
			viewers, err := ci.PlanWith(t.Context(), request, api.PlanOptions{Forecast: true})
			Check(t, err)
			if tree.Of(passedOn) != tree.Of(viewers) {
				t.Errorf("plan %d for a pull request is not a viewer's: %s", i, tree.Of(passedOn))
			}
		}
		p, err := ci.Plan(t.Context(), api.PlanRequest{Documents: []document.Document{documentOf("PoolOverride", "far", "{pool: a, clusters: [locked], weight: 1}")}})
		Check(t, err)
		hasNoSecret(t, "a plan for a cluster out of reach", string(tree.Of(p)))
		has(t, "it", p.Findings()[0].Message, "credential plugin")

		viewer, _ := s.reader(t, auth.Viewer)
		form := viewer.get("/preview").set("manifests", string(s.file(t, classRef, secret, "mine")[0].Object)).press("Preview in")
		hasNoSecret(t, "the preview page", form.is(ok, "spec.userData").body)
	})

	t.Run("of a Deployment that a manifest calls the autoscaler", func(t *testing.T) {
		disguised := s.file(t, shopRef, `"image":"app"`, `"image":"cluster-autoscaler:v1.33.0"`, secret, "mine")
		for _, request := range []api.PlanRequest{{Manifests: disguised}, {Base: disguised}} {
			if p := planned(t, ci, request); p.Writes() || !slices.Equal(p.Findings().Codes(), []string{"not-planned"}) {
				t.Errorf("got %s", tree.Of(p))
			}
		}
	})

	t.Run("in a refusal, which keeps its cause and field", func(t *testing.T) {
		for want, edit := range map[string][]string{
			"containers[0].resources.limits.memory must be a quantity": {`"resources":{}`, `"resources":{"limits":{"memory":"600MB"}}`},
			"containers[0].env must be a list":                         {`"env":[{"name":"PASSWORD",`, `"env":{`, `-env"}]`, `-env"}`},
			"cannot unmarshal string into Go struct field":             {`"replicas":1`, `"replicas":"one"`},
			"spec.hostname: Invalid value: (hidden): a lowercase":      {`-hostname"`, `-HOSTNAME"`},
			"spec.replicas: Invalid value: -1: must be greater":        {`"replicas":1`, `"replicas":-1`},
		} {
			p := planned(t, ci, api.PlanRequest{Manifests: s.file(t, autoscalerRef, edit...)})
			hasNoSecret(t, want, string(tree.Of(p)))
			has(t, "the refusal", tree.Of(p.Findings().Of(plan.Error)).Text(), want)
		}
	})

	t.Run("by guessing it", func(t *testing.T) {
		same := func(what string, right, wrong api.PlanRequest) {
			t.Helper()
			if a, b := tree.Of(planned(t, ci, right)), tree.Of(planned(t, ci, wrong)); a != b {
				t.Errorf("%s: a right guess gives\n%s\nand a wrong one\n%s", what, a, b)
			}
			if planned(t, editor, right).Summary == planned(t, editor, wrong).Summary {
				t.Errorf("%s: the guesses make no difference to an editor either", what)
			}
		}
		for _, ref := range plannable {
			right, wrong, other := s.file(t, ref), s.file(t, ref, secret, "guess"), s.file(t, ref, secret, "other")
			same(ref.String(), api.PlanRequest{Manifests: right}, api.PlanRequest{Manifests: wrong})
			same(ref.String()+" as its own base", api.PlanRequest{Manifests: right, Base: right}, api.PlanRequest{Manifests: wrong, Base: wrong})
			same(ref.String()+" with another base", api.PlanRequest{Manifests: right, Base: other}, api.PlanRequest{Manifests: wrong, Base: other})
		}
		right, wrong := zonesWith(plant("@document", "second")), zonesWith("guess")
		s.change(t, change.Proposal{Put: []document.Document{right}, Cluster: clusterName})
		same("a document", api.PlanRequest{Documents: []document.Document{right}}, api.PlanRequest{Documents: []document.Document{wrong}})
	})

	t.Run("and CI still learns what a pull request changes", func(t *testing.T) {
		for _, ref := range plannable {
			if p := planned(t, ci, api.PlanRequest{Manifests: s.file(t, ref), Base: s.file(t, ref)}); p.Summary != "No changes." {
				t.Errorf("%s, unchanged: %s", ref, tree.Of(p))
			}
		}
		s.addPool(t, "fresh", fixture.Class(provider.AWS, "default")) // The other pool's nodes have drifted already.
		script := s.file(t, classRef, "join", "join --quickly")
		p := planned(t, ci, api.PlanRequest{Manifests: script, Base: s.file(t, classRef)})
		if changes := p.Targets[0].Changes; len(changes) != 1 || changes[0].Field() != "spec.userData" || !changes[0].Replaces {
			t.Errorf("got %s", tree.Of(changes))
		}
		has(t, "a changed userData", p.Summary, "Replaces 2 of 2 nodes")
		p = planned(t, ci, api.PlanRequest{Manifests: script})
		has(t, "the same without a base", p.Summary+tree.Of(p.Findings()).Text(), "Replaces 2 of 2 nodes", "assumes that they changed", "spec.userData")

		p = planned(t, ci, api.PlanRequest{Manifests: s.file(t, autoscalerRef, "second-env", "third-env"), Base: s.file(t, autoscalerRef)})
		if changes := p.Targets[0].Changes; len(changes) != 1 || !strings.HasSuffix(changes[0].Field(), "env[PASSWORD]") {
			t.Errorf("got %s", tree.Of(changes))
		}

		held := zonesWith(plant("@document", "second"))
		base := manifest.Bundle{Documents: []document.Document{held}}.AsBase()
		p = planned(t, ci, api.PlanRequest{Documents: []document.Document{held}, Base: base})
		if p.Summary != "No changes." {
			t.Errorf("an unchanged document: %s", tree.Of(p))
		}
		number := []document.Document{zonesWith("1234")} // It is stored as text.
		s.change(t, change.Proposal{Put: number, Cluster: clusterName})
		p = planned(t, ci, api.PlanRequest{Documents: number, Base: manifest.Bundle{Documents: number}.AsBase()})
		if p.Summary != "No changes." {
			t.Errorf("an unchanged number: %s", tree.Of(p))
		}
		p = planned(t, ci, api.PlanRequest{Documents: []document.Document{zonesWith("new")}, Base: base})
		has(t, "a changed document", tree.Of(p.Targets[0].Changes).Text(), "TOKEN")
	})

	t.Run("in the log, the webhook or the metrics", func(t *testing.T) {
		queued := history.Announcement{Event: "halted", Headline: plant("Change 1 has halted. The API server of prod refuses it: @outbox", "old")}
		Check(t, s.changes.Store.Update(t.Context(), func(tx store.Tx) error { return tx.Post(t.Context(), tree.Of(queued)) }))
		Eventually(t, func() error { return Unless(strings.Contains(s.hook.String(), "has halted"), "delivered: %s", &s.hook) })
		has(t, "the webhook", s.hook.String(), `"event":"finished"`, `"event":"drift"`)
		hasNoSecret(t, "the webhook", s.hook.String())

		has(t, "the log", s.log.String(), "path=/api/v1/plans")
		hasNoSecret(t, "the log", s.log.String())

		scraped := httptest.NewRecorder()
		s.Metrics.Handler(s.Log).ServeHTTP(scraped, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		has(t, "the metrics", scraped.Body.String(), `cluster="locked"`)
		hasNoSecret(t, "the metrics", scraped.Body.String())
	})
}
