package web_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// piped is what `berth import` hands to `berth apply`.
func piped(t *testing.T, options importer.Options, text string) []document.Document {
	t.Helper()
	result, err := importer.Convert(options, importer.Input{Content: []byte(text)})
	Check(t, err)
	documents, err := document.Parse([]byte(result.YAML()))
	Check(t, err)
	return documents
}

func TestAnImportKeepsWhatItDoesNotMention(t *testing.T) {
	t.Parallel()
	const ok, refused = http.StatusOK, http.StatusUnprocessableEntity
	s := newSite(t, Start(t))
	Check(t, s.InstallDatabaseCRD(t.Context()))
	s.addPool(t, "default", `spec: {limits: {cpu: "10"}}`)
	s.addPool(t, "gpu", `spec: {limits: {cpu: "32"}}`)
	var objects fixture.Cluster
	objects.Database(fixture.Component("replicas: 2"))
	objects.Add("{apiVersion: karpenter.kwok.sh/v1alpha1, kind: KWOKNodeClass, metadata: {name: default}}")
	s.Fill(t, s.cluster, &objects)
	s.Put(t, fixture.Autoscaler("cluster-autoscaler:v1.30.0", []string{"./cluster-autoscaler"}, nil))
	Await(t, s.cluster, "everything", func(c *snapshot.Snapshot) bool {
		return len(c.Databases) == 1 && len(c.Autoscalers) == 1 && len(c.Health.Unread) == 0
	})
	token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "ci", Role: auth.Admin})
	Check(t, err)
	client := api.Client{URL: s.url, Token: token, HTTP: http.DefaultClient}
	dropped := func(t *testing.T, documents []document.Document) plan.Finding {
		t.Helper()
		p := planned(t, client, api.PlanRequest{Documents: documents})
		return lists.Find(p.Findings(), func(f plan.Finding) bool { return f.Code == "settings-dropped" })
	}

	t.Run("a limit that was set in the form", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		v.get("/pools/default/edit").set("cpu", "64").press("Review").apply()
		const qovery = "default_override: {consolidate_after: %s, limits: {enabled: false, max_cpu_in_vcpu: 8}}"
		v.get("/import").set("input", fmt.Sprintf(qovery, "10m")).press("Review").is(ok, "keeps any limits").lacks("loses").apply().is(ok, "applied")
		s.has(t, "default", `"64"`, "limits", "cpu")
		s.has(t, "default", "10m", "disruption", "consolidateAfter")

		// Nor is an outside edit of that limit written over, though one of an imported value is.
		s.kubectl(t, "default", `spec: {limits: {cpu: "70"}, disruption: {consolidateAfter: 1h}}`)
		s.change(t, change.Proposal{Put: piped(t, importer.Options{}, fmt.Sprintf(qovery, "10m"))})
		s.has(t, "default", `"70"`, "limits", "cpu")
		s.has(t, "default", "10m", "disruption", "consolidateAfter")
		if p := planned(t, client, api.PlanRequest{Documents: piped(t, importer.Options{}, fmt.Sprintf(qovery, "10m"))}); !p.Empty() {
			t.Errorf("the same import again: %s", p.Summary)
		}
	})

	t.Run("a whole document names what it drops", func(t *testing.T) {
		const whole = "{apiVersion: berth/v1, kind: PoolOverride, metadata: {name: default}, spec: {pool: default, consolidateAfter: 10m}}"
		s.as(t, auth.Editor).get("/import").set("input", whole).press("Review").is(ok, "PoolOverride/default loses", "limits.cpu, set by editor-")
		if f := dropped(t, piped(t, importer.Options{}, whole)); f.Severity != plan.Warning || len(f.Details) != 1 {
			t.Errorf("got %+v", f)
		}
		s.change(t, override("file", "pool: default, weight: 3, labels: {a: b}"))
		if f := dropped(t, override("file", "pool: default, weight: 4").Put); f.Severity != plan.Info || !strings.HasPrefix(f.Details[0], "labels.a, set by") {
			t.Errorf("a line taken out of a file gives %+v", f)
		}
	})

	t.Run("an import outlasts the temporary edit beside it", func(t *testing.T) {
		s.addPool(t, "stable")
		s.change(t, override("stable", "pool: stable, weight: 9, expires: '"+time.Now().Add(24*time.Hour).Format(time.RFC3339)+"'"))
		s.as(t, auth.Editor).get("/import").set("input", "stable_override: {consolidate_after: 1h}").press("Review").lacks("Temporary, until").apply()
		s.has(t, "stable", "9", "weight")
		s.change(t, change.Proposal{End: document.Ref{Kind: "PoolOverride", Name: "stable"}})
		s.has(t, "stable", "null", "weight")
		s.has(t, "stable", "1h", "disruption", "consolidateAfter")
	})

	t.Run("a class does not go into another's document", func(t *testing.T) {
		s.change(t, put("RuntimeClass", "vm", "class: other, handler: h"))
		const class = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm}"
		s.change(t, change.Proposal{Put: piped(t, importer.Options{}, class)})
		s.classIs(t, "vm", "handler: vm")
		s.classIs(t, "other", "handler: h")
	})

	t.Run("a document about another pool is left alone", func(t *testing.T) {
		s.as(t, auth.Editor).get("/import").set("input", "stable_override: {consolidate_after: 1h}").set("name", "default").press("Review").
			is(refused, "has another target", "Choose another name")
	})

	t.Run("Qovery's pools are edited where they exist, and created where they do not", func(t *testing.T) {
		const qovery = "{gpu_override: {consolidate_after: %[1]s}, cronjob_override: {consolidate_after: %[1]s}}"
		v := s.as(t, auth.Editor)
		first := v.get("/import").set("input", fmt.Sprintf(qovery, "5m")).press("Review").apply().is(ok, "applied")
		s.awaitPool(t, "cronjob")
		second := s.change(t, change.Proposal{Put: piped(t, importer.Options{}, fmt.Sprintf(qovery, "6m"))})
		for name, limits := range map[string]string{"gpu": `{cpu: "32"}`, "cronjob": "null"} {
			s.has(t, name, "6m", "disruption", "consolidateAfter")
			s.has(t, name, limits, "limits")
		}
		limited := s.change(t, override("cap", "pool: gpu, limits: {memory: 1Ti}"))
		s.change(t, change.Proposal{Revert: limited.ID})
		s.change(t, change.Proposal{Revert: second.ID})

		undone := first.follow("Revert").is(ok, "does not delete NodePool/cronjob").apply()
		s.has(t, "gpu", `{cpu: "32"}`, "limits")
		s.has(t, "gpu", "1m", "disruption", "consolidateAfter")
		s.has(t, "cronjob", `{cpu: "0", memory: "0"}`, "limits")
		s.awaitPool(t, "cronjob")
		undone.follow("Revert").apply()
		s.has(t, "cronjob", "null", "limits")
	})

	t.Run("every kind", func(t *testing.T) {
		const database = "namespace: default, database: db, component: mysql, "
		for _, c := range []struct {
			kind, name, held, input, want string
			lost                          []string
		}{
			{
				"AutoscalerProfile", "imported", "settings: {expander: random, scan-interval: 20s}", "--scan-interval=30s",
				"settings: {expander: random, scan-interval: 30s}", nil,
			},
			{
				"RuntimeClass", "kata", "handler: h, overhead: {podFixed: {cpu: 1m}}, scheduling: {tolerations: [{key: a, value: b}, {key: c}]}",
				"{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: h, scheduling: {tolerations: [{key: a, operator: Exists}]}}",
				"handler: h, overhead: {podFixed: {cpu: 1m}}, scheduling: {tolerations: [{key: a, operator: Exists}, {key: c}]}", nil,
			},
			{
				"PoolOverride", "plain", "pool: plain, create: {preset: stable, nodeClass: default}, spot: true, labels: {a: b}, remove: [weight]",
				`{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: plain}, spec: {weight: 2, template: {spec: {requirements: [` +
					fixture.In("karpenter.sh/capacity-type", "spot") + `]}}}}`,
				"pool: plain, create: {preset: stable, nodeClass: default}, labels: {a: b}, weight: 2, requirements: [" +
					fixture.In("karpenter.sh/capacity-type", "spot") + "]", []string{"remove.weight", "spot"},
			},
			{
				"ZoneTemplates", "db-mysql", database + "antiAffinity: Soft, templates: [{name: p, env: [{name: A, value: b}]}, {name: q}]",
				"{name: db, namespace: default, component: mysql, instances: [{name: p, replicas: 2, labels: {c: d}}]}",
				database + "antiAffinity: Soft, templates: [{name: p, replicas: 2, labels: {c: d}, env: [{name: A, value: b}]}]", []string{"templates.q"},
			},
		} {
			s.change(t, put(c.kind, c.name, c.held))
			documents := piped(t, importer.Options{}, c.input)
			got := planned(t, client, api.PlanRequest{Documents: documents}).Edits[0].Spec
			if want := fixture.YAML(`{clusters: ["` + clusterName + `"], ` + c.want + "}"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			f := dropped(t, documents)
			lost := lists.Map(f.Details, func(detail string) string { return strings.Split(detail, ",")[0] })
			if !slices.Equal(lost, c.lost) || len(lost) > 0 && f.Severity != plan.Warning {
				t.Errorf("%s: want a warning of %v; got %+v", c.kind, c.lost, f)
			}
		}
	})

	t.Run("another cluster's document is left alone", func(t *testing.T) {
		s.addCluster(t, "staging")
		_, err := s.Changes.Plan(t.Context(), change.Proposal{Put: piped(t, importer.Options{Cluster: "staging"}, "--scan-interval=1m")})
		if err == nil || !strings.Contains(err.Error(), "which would lose it. Choose another name") {
			t.Errorf("got %v", err)
		}
	})
}
