package web_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
)

// upload sends the page's form with a file, and returns the answer's status and HTML.
func (p *page) upload(field, content string) (int, string) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name := range p.values {
		Check(p.t, form.WriteField(name, p.values.Get(name)))
	}
	file, err := form.CreateFormFile(field, "settings.txt")
	Check(p.t, err)
	_, err = io.WriteString(file, content)
	Check(p.t, err)
	Check(p.t, form.Close())
	response, err := p.client.Post(p.Request.URL.String(), form.FormDataContentType(), &body)
	Check(p.t, err)
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	Check(p.t, err)
	return response.StatusCode, string(html)
}

func TestImportAndExport(t *testing.T) {
	t.Parallel()
	const ok, refused = http.StatusOK, http.StatusUnprocessableEntity
	s := newSite(t, Start(t))
	Check(t, s.InstallDatabaseCRD(t.Context()))
	s.addPool(t, "default")
	var objects fixture.Cluster
	objects.Database(fixture.Component("replicas: 2"))
	s.Fill(t, s.cluster, &objects)
	s.Put(t, fixture.Autoscaler("cluster-autoscaler:v1.30.0", []string{"./cluster-autoscaler"}, nil))
	Await(t, s.cluster, "everything", func(c *snapshot.Snapshot) bool {
		return len(c.Databases) == 1 && len(c.Autoscalers) == 1 && len(c.Health.Unread) == 0
	})
	editor, viewer := s.as(t, auth.Editor), s.as(t, auth.Viewer)
	client := func(role auth.Role) api.Client {
		token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: string(role), Role: role})
		Check(t, err)
		return api.Client{URL: s.url, Token: token, HTTP: http.DefaultClient}
	}
	admin, reader := client(auth.Admin), client(auth.Viewer)

	t.Run("an editor converts, reviews and applies", func(t *testing.T) {
		p := editor.get("/import").set("input", "default_override: {consolidate_after: 10}").press("Convert").is(refused, "Write 10s, 10m or 10h")
		p = p.set("input", `{"default_override": {"consolidate_after": "10 min", "<b>colour": 1}}`).press("Convert").
			is(ok, "1 document", "consolidateAfter: 10m", "Not carried over", "default_override.<b>colour")
		p.press("Review").press("Back to the form").is(ok, "1 document").press("Review").is(ok, "<b>colour").apply().is(ok, "applied")
		s.has(t, "default", "10m", "disruption", "consolidateAfter")
	})

	t.Run("what keeps a plan from being made keeps the text", func(t *testing.T) {
		for text, message := range map[string]string{
			"stable_override: {spot_enabled: true}":                                               `no pool "stable"`,
			"{apiVersion: berth/v1, kind: PoolOverride, metadata: {name: a}, spec: {pol: a}}":     "did you mean pool?",
			"affinity: {selectors: [{key: a, operator: EXISTS}]}":                                 "no document to review",
			"{apiVersion: berth/v1, kind: Cluster, metadata: {name: elsewhere}, spec: {mode: x}}": "no cluster named",
		} {
			if kept := editor.get("/import").set("input", text).press("Review").is(refused, message).values.Get("input"); kept != text {
				t.Errorf("%q came back as %q", text, kept)
			}
		}
	})

	t.Run("a viewer converts a file, and goes no further", func(t *testing.T) {
		inUTF16 := "\xff\xfe" + strings.Join(strings.Split("scan-interval=45s", ""), "\x00") + "\x00"
		status, html := viewer.get("/import").upload("input.file", inUTF16)
		if status != ok || !strings.Contains(html, "scan-interval: 45s") || !strings.Contains(html, "scan-interval=45s</textarea>") ||
			strings.Contains(html, "Review the change") {
			t.Errorf("got %d: %s", status, html)
		}
		if status, _ := viewer.get("/import").set("csrf", "stale").upload("input.file", inUTF16); status != http.StatusForbidden {
			t.Errorf("a stale form got %d", status)
		}
		form := viewer.get("/import").set("input", "scan-interval=45s").values
		form.Set("do", "review")
		viewer.send(http.MethodPost, "/import", form.Encode()).is(http.StatusForbidden, "Not allowed")

		script := s.as(t, "")
		script.header.Set("Authorization", "Bearer "+reader.Token)
		script.send(http.MethodPost, "/api/v1/imports", `{"text": "--v=4 --expander=random", "name": "mine"}`).
			is(ok, `"name":"mine"`, `"expander":"random"`, `"fields":["--v"]`)
		script.send(http.MethodPost, "/api/v1/imports", `{"text": "scanInterval: 10"}`).is(refused, `"path":"scanInterval"`)
	})

	t.Run("a form takes units as people write them", func(t *testing.T) {
		editor.get("/pools/default/edit").set("expireAfter", "100 hours").press("Review").apply().is(ok, "applied")
		s.has(t, "default", "100h", "template", "spec", "expireAfter")
	})

	t.Run("an export of every kind plans no change", func(t *testing.T) {
		documents, err := document.Parse([]byte(`
- {apiVersion: berth/v1, kind: PoolOverride, metadata: {name: gone}, spec: {pool: default, weight: "7"}}
- {apiVersion: berth/v1, kind: PoolOverride, metadata: {name: size}, spec: {pool: default, limits: {memory: 16 GiB}, labels: {v: 1.10, w: "no"}}}
- {apiVersion: berth/v1, kind: AutoscalerProfile, metadata: {name: a}, spec: {assignment: {}, settings: {scale-down-utilization-threshold: 70%}}}
- {apiVersion: berth/v1, kind: RuntimeClass, metadata: {name: kata}, spec: {handler: kata, overhead: {podFixed: {memory: 2048 MiB}}}}
- {apiVersion: berth/v1, kind: Cluster, metadata: {name: "` + clusterName + `"}, spec: {labels: {env: prod}, editorsBreakGlass: "true"}}
- {apiVersion: berth/v1, kind: ZoneTemplates, metadata: {name: db},
   spec: {namespace: default, database: db, component: mysql, templates: [{name: p, env: [{name: PASSWORD, value: " s3cret\n"}]}]}}`))
		Check(t, err)
		for _, request := range []api.PlanRequest{{Documents: documents}, {Remove: []document.Ref{documents[0].Ref()}}} {
			_, err := admin.Apply(t.Context(), api.ApplyRequest{PlanRequest: request, Reason: "because", AcknowledgeWarnings: true})
			Check(t, err)
		}
		s.has(t, "default", "16Gi", "limits", "memory")
		if cluster, _ := s.Changes.Planner.Snapshot(clusterName); !cluster.Settings.EditorsBreakGlass {
			t.Error("a quoted true was read as false")
		}

		whole, err := admin.Bundle(t.Context())
		Check(t, err)
		part, err := reader.Bundle(t.Context())
		Check(t, err)
		for text, want := range map[string]int{whole.YAML(): 6, part.YAML(): 5} {
			back, err := document.Parse([]byte(text))
			Check(t, err)
			p, err := admin.Plan(t.Context(), api.PlanRequest{Documents: back})
			Check(t, err)
			if len(back) != want || !p.Empty() || p.Blocked() {
				t.Errorf("%d documents, want %d. %s %+v\n%s", len(back), want, p.Summary, p.Findings(), text)
			}
		}
		download := viewer.get("/import").follow("Download").is(ok, "# ZoneTemplates/db is left out").body
		if download != part.YAML() || strings.Contains(download, "s3cret") || strings.Contains(download, visible.Hidden) {
			t.Errorf("a viewer downloads:\n%s", download)
		}
	})
}
