package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
)

// exactly fails unless the elements have exactly these texts.
func (p *page) exactly(selector string, want ...string) *page {
	p.t.Helper()
	got := p.doc.Find(selector).Map(func(_ int, s *goquery.Selection) string { return strings.Join(strings.Fields(s.Text()), " ") })
	if !slices.Equal(got, want) {
		p.t.Errorf("%s has %q, want %q", selector, got, want)
	}
	return p
}

func (p *page) post(action string) *page {
	p.values.Set("do", action)
	return p.send(http.MethodPost, p.Request.URL.RequestURI(), p.values.Encode())
}

const unfolded, headlines = ".fold[open] > summary h2", "[role=alert] li"

func TestFormLayout(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))
	s.addPool(t, "default", `spec: {limits: {cpu: "160"}, template: {metadata: {labels: {team: data}}}}`)
	const form = "/pools/default/edit"
	day := func(days int) string { return time.Now().UTC().AddDate(0, 0, days).Format("2006-01-02T15:04") }

	t.Run("a section opens for an error or an edit", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		v.get(form).exactly(unfolded).set("cpu", "64").post("edit").exactly(unfolded)
		v.get(form).set("expireAfter", "1d").press("Review").exactly(unfolded, "Node lifetime")
		v.get(form).set("gpu", "2").set("where.expires", day(2)).post("edit").exactly(unfolded, "More limits", "Make it temporary")
		v.get(form).press("Removelabel 1").exactly(unfolded, "Labels and taints")
		v.get(form).press("Add budget").exactly(unfolded, "Disruption")
		v.get(form+"?label=a=b").exactly(unfolded, "Labels and taints")
		v.get("/settings").exactly(unfolded).set("git.branch", "dev").post("edit").exactly(unfolded, "Git")
	})

	t.Run("only a field that Berth has set has an origin", func(t *testing.T) {
		s.addPool(t, "origins")
		v := s.as(t, auth.Editor)
		v.get("/pools/origins/edit").exactly(".origin, .who").set("weight", "3").press("Review").apply()
		v.get("/pools/origins/edit").exactly(".origin", `Set by override "origins"Who changed it?Reset to not set`).
			follow("Who changed these settings?").is(ok, "because")
		v.get("/settings").exactly(".who")
	})

	t.Run("errors go by their fields' labels", func(t *testing.T) {
		p := s.as(t, auth.Editor).get(form).set("weight", "heavy").set("labels.0.key", "").set("where.expires", "soon").press("Review")
		p.is(invalid, `Weight: "heavy" is not a whole number`, `Label 1: The value "data" has no key`, "Until: Give a time in the future").lacks("where.expires")
		p.post("preview").is(ok, `Weight: "heavy"`).lacks("weight:")
	})

	t.Run("a temporary edit says what comes back", func(t *testing.T) {
		s.as(t, auth.Editor).get(form).set("cpu", "200").set("where.expires", day(2)).post("preview").
			exactly("#returns", "At this time the CPU limit goes back to 160.")
	})

	t.Run("each error of a freeze is under its own field", func(t *testing.T) {
		p := s.as(t, auth.Editor).get("/freeze").set("freeze.start", day(5)).set("freeze.end", day(2)).press("Review")
		p.exactly(headlines, "Ends: The freeze ends before it starts. Swap the dates.").exactly(".field:has(.mistake) label", "Ends")
		p.set("freeze.end", day(6)).set("freeze.timeZone", "Mars").press("Review").exactly(".field:has(.mistake) label", "Time zone")
		p.set("freeze.timeZone", "UTC").set("freeze.start", "").press("Review").exactly(".field:has(.mistake) label", "Starts")
	})

	t.Run("a form gives no advice on YAML", func(t *testing.T) {
		s.as(t, auth.Editor).get("/freeze").set("freeze.start", day(2)).set("freeze.end", day(5)).set("pool", "xyzzy").press("Review").
			is(invalid, "Choose an existing pool, or create this one there first.").lacks("`create`")
	})
}

func TestAFormSaysThatItsDocumentDoesNotExist(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	s.addPool(t, "default")
	var objects fixture.Cluster
	objects.Add("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata}")
	objects.Add(`{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: default, name: web}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}}`)
	s.Fill(t, s.cluster, &objects)
	Await(t, s.cluster, "both", func(c *snapshot.Snapshot) bool {
		return c.RuntimeClass("kata") != nil && c.Workload("Deployment", "default", "web") != nil
	})
	v := s.as(t, auth.Editor)
	v.get("/pools/default/edit?override=nosuch").is(http.StatusNotFound, `There is no override "nosuch" for pool default`)
	v.get("/zones/edit?namespace=default&workload=Deployment/web&document=nosuch").
		is(http.StatusNotFound, `There is no document "nosuch" for default/Deployment/web`)
	v.get("/runtime-classes/edit?class=kata&document=nosuch").is(http.StatusNotFound, `There is no document "nosuch" for runtime class kata`)
}

func TestACopyNamesTheOverrideThatItWrites(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	staging := s.addCluster(t, "staging")
	s.addPool(t, "default", "spec: {weight: 5}")
	staging.addPool(t, "default")
	v := s.as(t, auth.Editor)
	v.get("/pools/default/edit?cluster=staging").set("weight", "7").press("Review").apply()
	v.get("/pools/default/edit").set("where.clusters", clusterName, "staging").post("edit").is(ok, "copies every setting").
		exactly("#saved", `This change is saved in override "default".`).lacks("Only the fields that you change", "default-2")
}
