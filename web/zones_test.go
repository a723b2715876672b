package web_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

var mysql = plan.Subject{Namespace: "default", Database: "db", Component: "mysql"}

func (s *site) putZones(t *testing.T, subject plan.Subject, members string) history.Change {
	t.Helper()
	d := document.New(document.Ref{Kind: zone.KindName, Name: "zones"}, fixture.Patch(tree.Of(subject), "{"+members+"}"))
	return s.change(t, change.Proposal{Put: []document.Document{d}})
}

func (s *site) change(t *testing.T, p change.Proposal) history.Change {
	t.Helper()
	options := change.ApplyOptions{Reason: "because", AcknowledgeAll: true, Typed: []string{"db"}}
	c, planned, err := s.Changes.Apply(t.Context(), auth.Actor{Name: "ci", Role: auth.Editor}, p, options)
	if err != nil || c.Status != history.Applied {
		t.Fatalf("%v, %s: %+v", err, c.Status, planned.Findings())
	}
	return c
}

var removeZones = change.Proposal{Remove: []document.Ref{{Kind: zone.KindName, Name: "zones"}}}

func TestZones(t *testing.T) {
	t.Parallel()
	s := newSite(t, Bare(t))
	s.as(t, auth.Viewer).get("/zones").is(http.StatusOK, "KubeBlocks is not installed", "Per-zone templates need it")

	Check(t, s.InstallDatabaseCRD(t.Context()))
	var objects fixture.Cluster
	objects.Database("schedulingPolicy: {tolerations: [{key: db, operator: Exists}]}, " + fixture.Component("replicas: 2"))
	for i, name := range []string{"a", "b"} {
		objects.Host(name+"1", name)
		objects.Host(name+"2", name)
		objects.Replica("mysql", "01"[i:i+1], name+"1", name)
	}
	s.Fill(t, s.cluster, &objects)
	Await(t, s.cluster, "the database", func(c *snapshot.Snapshot) bool { return len(c.Databases) == 1 && c.StorageClass("") != nil })
	spec := func() tree.Value { return s.Get(t, zone.Ref(mysql)).At("spec") }
	component := func() tree.Value { return spec().At("componentSpecs").Items()[0] }
	original, editor := spec(), s.as(t, auth.Editor)
	layout, form := views.SubjectURL(clusterName, "/zones/layout", mysql), views.SubjectURL(clusterName, "/zones/edit", mysql)
	restore := func(t *testing.T) {
		s.change(t, removeZones)
		if spec() != original {
			t.Fatalf("got  %s\nwant %s", spec(), original)
		}
	}
	outside := func(t *testing.T, patch string) {
		s.Patch(t, zone.Ref(mysql), patch)
		Await(t, s.cluster, "the edit", func(c *snapshot.Snapshot) bool { return c.Databases[0].Body.At("spec") == spec() })
	}

	t.Run("removing the last zone restores the automatic rules", func(t *testing.T) {
		spreads := func() int { return len(component().At("schedulingPolicy", "topologySpreadConstraints").Items()) }
		var counts []int
		for _, zoned := range []string{"", ", availabilityZone: a", ""} {
			s.putZones(t, mysql, "antiAffinity: Hard, replicas: 3, templates: [{name: p"+zoned+"}]")
			counts = append(counts, spreads())
		}
		if !slices.Equal(counts, []int{1, 0, 1}) {
			t.Errorf("spreads: %v", counts)
		}
		editor.get(layout).is(http.StatusOK, "No operator has acted", "no such pod")
		editor.get(form).press("Review").is(http.StatusOK, "No changes.")
		restore(t)
	})

	t.Run("Berth's rules stay its own through an outside edit, and copies are brought up to date", func(t *testing.T) {
		s.putZones(t, mysql, "antiAffinity: Hard, availabilityZones: [a, b], replicas: 3, templates: [{name: p, availabilityZone: a}]")
		outside(t, "spec: {schedulingPolicy: {schedulerName: custom}}")
		editor.get(layout).is(http.StatusOK, "has changed, and the component has an outdated copy").follow("Open the form").press("Review").apply()
		outside(t, "spec: {componentSpecs: ["+string(fixture.Patch(component(), "schedulingPolicy: {nodeSelector: {disk: ssd}}"))+"]}")
		editor.get(layout).is(http.StatusOK, "the template p has an outdated copy")

		s.putZones(t, mysql, "antiAffinity: Disabled, replicas: 3, templates: [{name: p, availabilityZone: a}]")
		want := fixture.YAML("{schedulerName: custom, nodeSelector: {disk: ssd}, tolerations: [{key: db, operator: Exists}]}")
		copied := component().At("instances").Items()[0].At("schedulingPolicy")
		if component().At("schedulingPolicy") != want || tree.Member("affinity").Set(copied, tree.Absent) != want {
			t.Errorf("got %s", component())
		}
		s.change(t, removeZones)
		outside(t, "spec: "+string(original))
		outside(t, "spec: {schedulingPolicy: {schedulerName: null}}")
	})

	t.Run("deleting a volume takes the database's name, and is recorded", func(t *testing.T) {
		review := editor.get(form).press("Add template").set("templates.0.name", "p").press("Review")
		review = review.is(http.StatusOK, "1 volume will be deleted", "data-db-mysql-1", "The safe way").apply()
		review = review.is(http.StatusUnprocessableEntity, "Type the name").set("review.typed", "DB").apply().is(http.StatusUnprocessableEntity, "because")
		if spec() != original {
			t.Fatal("it was applied")
		}
		review.set("review.typed", "db").apply().is(http.StatusOK, "Deleting volumes, by typing db").follow("Revert").apply().is(http.StatusOK, "Reverts")
	})

	templates := func() string {
		return component().At("replicas").Text() + ":" + strings.Join(lists.Map(component().At("instances").Items(), func(i tree.Value) string {
			return " " + i.At("name").Text() + i.At("env").Text()
		}), "")
	}
	has := func(t *testing.T, want string) {
		t.Helper()
		if templates() != want {
			t.Fatalf("got %s, want %s", templates(), want)
		}
		Await(t, s.cluster, "the change", func(c *snapshot.Snapshot) bool { return c.Databases[0].Body.At("spec") == spec() })
	}
	const role, withRole = "[{name: ROLE, value: v1}]", "replicas: 3, templates: [{name: p, availabilityZone: a, env: [{name: ROLE, value: v1}]}]"
	var volume fixture.Cluster
	volume.Replica("mysql", "p-0", "", "a")
	s.Put(t, volume.Manifest())
	Await(t, s.cluster, "the volume", func(c *snapshot.Snapshot) bool { return c.VolumeOf("default", "data-db-mysql-p-0") != nil })

	t.Run("each step of the safe way is a button", func(t *testing.T) {
		for _, edit := range [][3]string{{"templates.0.name", "q", "q"}, {"templates.0.availabilityZone", "b", "p-2"}} {
			s.putZones(t, mysql, withRole)
			has(t, "3: p"+role)
			advice := editor.get(form).set(edit[0], edit[1]).press("Review")
			advice.follow("Remove the old replicas").is(http.StatusConflict, "step 1 has not been applied")
			first := advice.press("Add the new replicas first").is(http.StatusOK, "step 1 of 3", "Creates 1 pod").lacks("will be deleted").press("Review").apply()
			has(t, "4: p"+role+" "+edit[2]+role)
			first = editor.get(first.Request.URL.Path)
			first.follow("Watch the replicas").is(http.StatusOK, "mysql-"+edit[2]+"-0")

			last := first.follow("Remove the old replicas").press("Review").is(http.StatusOK, "data-db-mysql-p-0").lacks("raise replicas", "makes up")
			last.set("review.typed", "db").apply().lacks("What is left to do")
			has(t, "3: "+edit[2]+role)
			s.putZones(t, mysql, "replicas: 4") // as many as step 3 is for, but other ones
			has(t, "4:")
			first.follow("Remove the old replicas").is(http.StatusConflict, "they have changed since")
			editor.get(first.Request.URL.Path).lacks("What is left to do")
			restore(t)
		}
	})

	t.Run("removing the old template without lowering replicas does not repeat the advice", func(t *testing.T) {
		s.putZones(t, mysql, "replicas: 4, templates: [{name: p}, {name: q}]")
		has(t, "4: p q")
		p := editor.get(form).press("Remove").press("Review").is(http.StatusOK, "makes up the number with 1 empty pod").lacks("raise replicas")
		p.press("Lower replicas to 3").press("Review").set("review.typed", "db").apply()
		has(t, "3: q")
		restore(t)
	})

	t.Run("templates and replicas go back together", func(t *testing.T) {
		editedSince := func(t *testing.T) {
			s.putZones(t, mysql, withRole)
			outside(t, "spec: "+strings.Replace(string(spec()), `"v1"`, `"v2"`, 1))
		}
		editedSince(t)
		restore(t)

		editedSince(t)
		s.putZones(t, mysql, withRole)
		editor.get(views.DocumentPath(removeZones.Remove[0], "remove")).is(http.StatusOK, "is still removed").lacks("data-db-mysql-1")
		restore(t)

		editedSince(t)
		s.putZones(t, mysql, withRole)
		s.putZones(t, mysql, "replicas: 2")
		has(t, "2:")
		restore(t)

		editedSince(t)
		s.change(t, change.Proposal{Cluster: clusterName, Drift: &planner.ResolveDrift{Document: removeZones.Remove[0], Accept: true}})
		editor.get(views.DocumentPath(removeZones.Remove[0], "remove")).is(http.StatusOK, "stays 3. It goes back only together with")
		s.change(t, removeZones)
		has(t, "3: p"+strings.Replace(role, "v1", "v2", 1))
		outside(t, "spec: "+string(original))
	})

	t.Run("a failed form keeps its input", func(t *testing.T) {
		p := editor.get(form).set("replicas", "three").press("Add template").set("templates.0.name", "Primary").press("Review")
		p = p.is(http.StatusUnprocessableEntity, `"three" is not a number`, `"Primary" is not a template's name`)
		if focused := p.doc.Find("[autofocus]").AttrOr("value", ""); focused != "three" {
			t.Errorf("the focus is on %q", focused)
		}
	})

	t.Run("two people editing at once lose nothing", func(t *testing.T) {
		s.putZones(t, mysql, "replicas: 5")
		first, second := editor.get(form).press("Add template"), editor.get(form).press("Add template")
		first.set("templates.0.name", "p").set("antiAffinity", "Soft").press("Review").apply().is(http.StatusOK, "applied")
		second.set("templates.0.name", "q").press("Review").apply().is(http.StatusOK, "applied")
		if got := component(); len(got.At("instances").Items()) != 2 || !strings.Contains(string(got), "podAntiAffinity") {
			t.Errorf("got %s", got)
		}
		restore(t)
	})

	t.Run("the form leaves what kubectl has made of another template", func(t *testing.T) {
		s.putZones(t, mysql, "replicas: 4, templates: [{name: p, env: [{name: ROLE, value: v1}]}, {name: q}]")
		outside(t, "spec: "+strings.Replace(string(spec()), `{"name":"ROLE","value":"v1"}`, `{"name":"ROLE","value":"v2"},{"name":"X","value":"y"}`, 1))
		editor.get(form).set("replicas", "5").set("templates.1.replicas", "2").press("Review").lacks("outside Berth").apply().is(http.StatusOK, "applied")
		if got := component().At("instances").Items()[0].At("env"); got != fixture.YAML(`[{name: ROLE, value: v2}, {name: X, value: "y"}]`) {
			t.Errorf("got %s", got)
		}
		s.change(t, removeZones)
		outside(t, "spec: "+string(original))
	})

	t.Run("a viewer sees no variable's value anywhere", func(t *testing.T) {
		const template = "replicas: 3, templates: [{name: p, env: [{name: PASSWORD, value: %}]}]"
		s.putZones(t, mysql, strings.Replace(template, "%", "hunter1", 1))
		outside(t, "spec: "+strings.Replace(string(spec()), "hunter1", "hunter2", 1))
		made := s.putZones(t, mysql, strings.Replace(template, "%", "hunter3", 1))
		for role, sees := range map[auth.Role]bool{auth.Viewer: false, auth.Auditor: true} {
			v := s.as(t, role)
			token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "reader", Role: role})
			Check(t, err)
			v.header.Set("Authorization", "Bearer "+token)
			for _, p := range []*page{
				v.get(layout), v.get(views.ChangePath(made.ID)), v.get("/api/v1/changes"), v.get("/api/v1" + views.ChangePath(made.ID)), v.get("/api/v1/documents"),
				v.send(http.MethodPost, "/api/v1/plans", `{"remove": [{"kind": "ZoneTemplates", "name": "zones"}]}`),
			} {
				if !strings.Contains(p.body, "PASSWORD") || strings.Contains(p.body, "hunter") != sees {
					t.Errorf("%s as %s: %s", p.Request.URL.Path, role, p.body)
				}
			}
		}
	})
}

func TestUpstreamDatabasesTakeTemplatesUnderTheRealCRD(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(UpstreamDir(t), "placement", "kb-*.yaml"))
	Check(t, err)
	box := Bare(t)
	box.Put(t, Upstream(t, "crds", "kubeblocks-clusters-v1.0.2.yaml")+"\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: demo}}")
	files = slices.DeleteFunc(files, func(name string) bool { return strings.Contains(name, "v1alpha1") })
	for _, file := range files {
		// Server-side apply, unlike kubectl, refuses a null.
		box.Put(t, strings.ReplaceAll(Upstream(t, "placement", filepath.Base(file)), " value:\n", "\n"))
	}
	s := newSite(t, box)
	var objects fixture.Cluster
	objects.Host("a1", "a")
	objects.Host("b1", "b")
	s.Fill(t, s.cluster, &objects)
	cluster := Await(t, s.cluster, "the databases", func(c *snapshot.Snapshot) bool { return len(c.Databases) == len(files) })
	editor := s.as(t, auth.Editor)

	for _, subject := range zone.Subjects(cluster) {
		original := s.Get(t, zone.Ref(subject)).At("spec")
		editor.get(views.SubjectURL(clusterName, "/zones/edit", subject)).press("Review").is(http.StatusOK, "No changes.")
		made := s.putZones(t, subject, `antiAffinity: Hard, availabilityZones: [a, b], replicas: 3,
			templates: [{name: p, availabilityZone: a, env: [{name: A, value: b}], labels: {c: d}, annotations: {e: f}}, {name: q}]`)
		changes := plan.Changes(zone.Ref(subject), tree.Member("spec").Set("{}", original), s.Get(t, zone.Ref(subject)))
		for _, c := range changes {
			if !strings.Contains(c.Field(), "["+subject.Component+subject.Sharding+"].") {
				t.Errorf("%s changed %s", subject, c.Field())
			}
		}
		misnamed := strings.HasSuffix(subject.Database, "-scheduling") || strings.HasSuffix(subject.Database, "-with-sp")
		if len(changes) == 0 || misnamed && !slices.Contains(made.Plan().Findings().Of(plan.Warning).Codes(), "anti-affinity-matches-none") {
			t.Errorf("%s: %d changes, %+v", subject, len(changes), made.Plan().Findings())
		}
		s.change(t, change.Proposal{Revert: made.ID})
		if s.Get(t, zone.Ref(subject)).At("spec") != original {
			t.Errorf("%s was not restored", subject)
		}
	}
}
