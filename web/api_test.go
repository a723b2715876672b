package web_test

import (
	"bytes"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/live/timeline"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// script calls the API, and holds each request and reply against the OpenAPI document.
type script struct {
	*visitor
	paths   map[string]tree.Value
	schemas *jsonschema.Compiler
	// served has the operations that have succeeded.
	served map[string]bool
}

func (s script) as(role auth.Role, name string) script {
	token, err := s.site.Accounts.IssueToken(s.t.Context(), auth.CommandLine, auth.TokenRequest{Name: name, Role: role})
	Check(s.t, err)
	s.visitor = s.site.as(s.t, "")
	s.header.Set("Authorization", "Bearer "+token)
	return s
}

func (s script) conforms(text string, pointer ...string) {
	s.t.Helper()
	schema, err := s.schemas.Compile("openapi.json#" + strings.NewReplacer("{", "%7B", "}", "%7D").Replace(tree.Pointer(pointer...)) + "/schema")
	Check(s.t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	Check(s.t, err)
	if schema.Validate(value) != nil {
		s.t.Errorf("%v: %v", pointer, schema.Validate(value))
	}
}

// call takes "POST /plans", and a body as YAML.
func (s script) call(request, body string, status int, parts ...string) tree.Value {
	s.t.Helper()
	method, url, _ := strings.Cut(request, " ")
	p := s.send(method, api.Prefix+url, string(fixture.YAML(body)))
	for _, part := range append(parts, "") {
		if p.StatusCode != status || !strings.Contains(p.body, part) {
			s.t.Fatalf("%s: want %d with %q; got %d: %s", request, status, part, p.StatusCode, p.body)
		}
	}
	// In order, so that /changes/export comes before /changes/{id}.
	templates := slices.Sorted(maps.Keys(s.paths))
	path := templates[slices.IndexFunc(templates, func(template string) bool {
		return regexp.MustCompile("^" + regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "[^/]+") + `(\?|$)`).MatchString(url)
	})]
	operation, response := []string{"paths", path, strings.ToLower(method)}, "default"
	if status < 300 {
		s.served[method+" "+path], response = true, strconv.Itoa(status)
		if body != "" {
			s.conforms(string(fixture.YAML(body)), append(operation, "requestBody", "content", "application/json")...)
		}
	}
	for name := range p.Request.URL.Query() {
		if !strings.Contains(string(s.paths[path].At(operation[2], "parameters")), `"name":"`+name+`"`) {
			s.t.Errorf("%s: the parameter %s is not described", request, name)
		}
	}
	for line := range strings.Lines(p.body) {
		if url != "/openapi.json" && !strings.HasPrefix(p.Header.Get("Content-Type"), "text/csv") {
			s.conforms(line, append(operation, "responses", response, "content", p.Header.Get("Content-Type"))...)
		}
	}
	reply, _ := tree.Parse([]byte(p.body)) // A stream is not one value.
	return reply
}

func TestTheAPIIsAsItsOpenAPIDocumentSays(t *testing.T) {
	t.Parallel()
	site := newSite(t, Start(t))
	site.addPool(t, "default")
	site.Put(t, fixture.Autoscaler("cluster-autoscaler:v1.30.0", []string{"./cluster-autoscaler"}, nil))
	Await(t, site.cluster, "everything", func(c *snapshot.Snapshot) bool { return len(c.Autoscalers) == 1 && len(c.Health.Unread) == 0 })
	described, err := jsonschema.UnmarshalJSON(bytes.NewReader(api.OpenAPI))
	Check(t, err)
	s := script{visitor: site.as(t, ""), paths: tree.Of(described).At("paths").Members(), schemas: jsonschema.NewCompiler(), served: map[string]bool{}}
	Check(t, s.schemas.AddResource("openapi.json", described))
	admin, second, viewer := s.as(auth.Admin, "root"), s.as(auth.Editor, "second"), s.as(auth.Viewer, "reader")
	const created, conflict = http.StatusCreated, http.StatusConflict
	put := func(kind, name, spec, rest string) string {
		return "{documents: [{apiVersion: berth/v1, kind: " + kind + ", metadata: {name: '" + name + "'}, spec: {" + spec + "}}], " + rest + "}"
	}
	override := func(members, rest string) string { return put("PoolOverride", "o", "pool: default, "+members, rest) }

	t.Log("one shape of error, with the field's path")
	s.call("GET /openapi.json", "", ok, "openapi")
	s.call("GET /me", "", http.StatusUnauthorized, `"code":"unauthenticated"`)
	viewer.call("GET /users", "", http.StatusForbidden, `"code":"forbidden"`)
	viewer.call("POST /plans", override("wieght: 1", ""), invalid, `"path":"documents[0].spec.wieght"`, "did you mean weight?")
	viewer.call("GET /changes?limit=x", "", invalid, `"path":"limit"`)
	admin.call("POST /changes", override("weight: 1", "reason: ' '"), invalid, `"path":"reason"`)
	admin.call("POST /changes", override("weight: 500", "reason: x"), invalid, `"path":"documents[0].spec.weight"`, `"plan"`)
	admin.send(http.MethodPost, api.Prefix+"/plans", `{"revert": 1, "revert": 2}`).is(invalid, "revert is given twice")

	t.Log("a key makes one change, of one request")
	admin.header.Set(api.KeyHeader, "k")
	roll := override("labels: {team: a}", "reason: x, acknowledgeWarnings: true")
	admin.call("POST /changes", roll, created, `"id":1,`)
	admin.call("POST /changes", roll, created, `"id":1,`)
	admin.call("POST /changes", override("weight: 2", "reason: x"), conflict, "Use a new key")
	admin.header.Del(api.KeyHeader)
	admin.call("POST /changes", roll, ok, `"id":0,`)

	t.Log("changes")
	admin.call("POST /changes", put("RuntimeClass", "kata", "handler: kata", "reason: x"), created)
	admin.call("POST /changes", put("AutoscalerProfile", "p", "settings: {scan-interval: 20s}", "reason: x, export: true"), created, "extraArgs")
	admin.call("POST /changes", put("Cluster", clusterName, "requireApproval: true, labels: {env: prod}", "reason: x"), created)
	viewer.call("POST /plans", "manifests: [{object: "+string(site.Get(t, pool.Ref("default")))+"}]", ok, "No changes.")
	viewer.call("POST /imports", "text: --expander=random --v=4", ok, "AutoscalerProfile")
	for id, verb := range []string{"reject", "approve"} {
		admin.call("POST /changes", put("PoolOverride", "w", "pool: default, weight: 3", "reason: x"), created, `"waiting"`)
		viewer.call("GET /inbox", "", ok, `"requested"`, `"exported"`)
		second.call("POST /changes/"+strconv.Itoa(5+id)+"/"+verb, "reason: seen", ok, "seen")
	}
	admin.call("POST /changes", put("PoolOverride", "w", "pool: default, weight: 4", "reason: x, breakGlass: now"), created)
	admin.call("POST /changes", put("RuntimeClass", "gvisor", "handler: runsc", "reason: x, export: true"), created, `"approval":"requested"`)
	second.call("POST /changes/8/approve", "{}", ok, `"status":"exported"`)
	second.call("POST /changes/7/comment", "reason: hm", ok, "hm")
	second.call("POST /changes/7/review-glass", "{}", ok, `"reviewedBy":"second"`)
	for _, verb := range []string{"pause", "cancel"} { // These take waves, and so several clusters. They answer as the others do.
		second.call("POST /changes/7/"+verb, "{}", conflict, "no wave")
		s.served["POST /changes/{id}/"+verb] = true
	}

	t.Log("state")
	for request, want := range map[string]string{
		"/me": `"role":"viewer"`, "/clusters": `"env":"prod"`, "/pools/default": `"name":"weight","value":"4","document":{"kind":"PoolOverride","name":"w"}`,
		"/autoscaler": `"name":"scan-interval","value":"10s"`, "/zones": "Deployment/cluster-autoscaler", "/runtime-classes": `"handler":"kata"`,
		"/zones/layout?namespace=kube-system&workload=Deployment/cluster-autoscaler": `"replicas"`,
		"/documents": `"weight":4`, "/documents/export": "scan-interval", "/changes?outcome=exported": `"id":3`, "/changes/1": "default-a",
		"/object?object=NodePool/default": `"weight":4`, "/savings": "knows no prices",
	} {
		viewer.call("GET "+request, "", ok, want)
	}
	first := viewer.call("GET /pools/default/nodes?limit=1", "", ok, `"node":"default-a"`)
	if last := viewer.call("GET /pools/default/nodes?limit=1&after="+first.At("next").Text(), "", ok, `"node":"default-b"`); last.At("next") != tree.Absent {
		t.Errorf("a page follows the last: %s", last)
	}

	t.Log("what runs where")
	var running fixture.Cluster
	running.Pod("default-a", fixture.Pod{Name: "web-1"})
	running.Pod("", fixture.Pod{Name: "web-2", Patch: "{spec: {nodeSelector: {disk: nvme}}, status: null}"})
	site.Put(t, running.Manifest())
	Await(t, site.cluster, "the pods", func(c *snapshot.Snapshot) bool { return c.Total.Pods == 1 && len(c.Pending) == 1 })
	tenant := removal.Tenant{WorkloadRef: snapshot.ParseWorkloadRef("default/Deployment/web"), Pods: 1}
	Check(t, site.Removals.Add(t.Context(), clusterName, []removal.Removal{{Node: "old", Cause: removal.Expiry, Workloads: []removal.Tenant{tenant}}}))
	Check(t, timeline.Log{Store: site.Accounts.Store, Now: site.Now}.Recorder().Look(t.Context(), site.cluster.Snapshot()))
	for request, want := range map[string]string{
		"/search?q=web": `"name":"web-1"`, "/workloads?state=pending": `"pods":2`, "/workloads/default/Deployment/web": `"cause":"expiry"`,
		"/pods?node=default-a": `"total":1`, "/pending?namespace=default": `"key":"disk","label":"nvme"`, "/nodes?zone=b&sort=-cpu": `"name":"default-b"`,
		"/nodes/default-a": `"pods":1`, "/nodes/old": `"cause":"expiry"`, "/node-map": `"zones":["a","b"]`, "/removals?node=old": `"name":"web"`,
		"/timeline": `"pending":1`, "/timeline?workload=default/Deployment/web": `"wanted":2`, "/timeline/events?kind=change&pool=default": `"path":"/spec/`,
	} {
		viewer.call("GET "+request, "", ok, want)
	}
	viewer.call("GET /pods?sort=colour", "", invalid, `"path":"sort"`)
	viewer.call("GET /timeline?range=2h", "", invalid, `"path":"range"`)
	viewer.call("GET /pending?cause=fate", "", invalid, `"path":"cause"`)
	viewer.call("GET /workloads/default/Deployment/none", "", http.StatusNotFound, "There is no Deployment")
	viewer.call("GET /upgrade", "", ok, `"kubelets":[{`)

	t.Log("cost")
	for request, want := range map[string]string{
		"/cost": `"unpricedNodes":2`, "/cost/pools?kind=pool": `"name":"default"`, "/cost/namespaces?state=unpriced": `"unpricedPods":1`,
		"/cost/workloads?sort=-cpu": `"name":"web"`, "/cost/export": "default-a", "/fleet/cost": `"clusters":[{`, "/fleet/cost/export": "default-b",
	} {
		viewer.call("GET "+request, "", ok, want)
	}

	t.Log("access")
	admin.call("POST /users", "{name: dev, role: boss}", invalid, `"path":"role"`)
	password := admin.call("POST /users", "{name: dev, role: editor, scope: env=dev}", created).At("secret").Text()
	_, err = site.Accounts.SignIn(t.Context(), "dev", password)
	Check(t, err)
	admin.call("POST /users/dev/password", "", ok, "secret")
	admin.call("PATCH /users/dev", "disabled: true", ok, `"scope":"env=dev","disabled":true`)
	admin.call("GET /users", "", ok, `"name":"dev"`)
	admin.call("POST /tokens", "{name: brief, role: auditor}", http.StatusForbidden, "without an owner")
	admin.call("POST /users", "{name: boss, role: admin}", created)
	owned, err := site.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "owned", Owner: "boss", Role: auth.Admin})
	Check(t, err)
	admin.header.Set("Authorization", "Bearer "+owned)
	viewer.header.Set("Authorization", "Bearer "+admin.call("POST /tokens", "{name: brief, role: auditor, expires: 1d}", created).At("secret").Text())
	for request, want := range map[string]string{
		"/audit?type=changes&limit=1": `"next"`, "/audit/report?verify=true": `"checked":true`, "/audit/chain": "token.created", "/changes/export": `"id":7`,
	} {
		viewer.call("GET "+request, "", ok, want)
	}
	for _, token := range admin.call("GET /tokens", "", ok).At("items").Items() {
		if token.At("name").Text() == "brief" {
			admin.call("DELETE /tokens/"+token.At("id").Text(), "", http.StatusNoContent)
		}
	}
	viewer.call("GET /me", "", http.StatusUnauthorized)

	routed, documented := map[string]bool{}, map[string]bool{}
	for _, route := range site.routes {
		if path, ok := strings.CutPrefix(route.Path, api.Prefix); ok {
			routed[route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(path, "{$1}")] = true
		}
	}
	for path, operations := range s.paths {
		for method := range operations.Members() {
			documented[strings.ToUpper(method)+" "+path] = true
		}
	}
	if diff := cmp.Diff(routed, documented) + cmp.Diff(routed, s.served); diff != "" {
		t.Errorf("the routes, against those that are described, and then those that were called:\n%s", diff)
	}
}
