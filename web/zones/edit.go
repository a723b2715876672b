package zones

import (
	"cmp"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/site"
	"github.com/berth-dev/berth/web/zones/zoneform"
)

func (s *handlers) editZones(c echo.Context, cluster *snapshot.Snapshot) error {
	f, held, err := s.openZones(c, cluster)
	if err != nil {
		return err
	}
	shown := zoneform.Fill(f.Live.Present(f.Current))
	present, _ := shown.Spec() // Read back through the form, so that whatever it cannot show exactly is still no edit.
	return editor.Serve(s.Editor, c, editor.Form[zoneform.Values, zone.Spec]{
		Title: "Review the zones of " + f.Current.String(), Ref: document.Ref{Kind: zone.KindName, Name: f.Document},
		Spec: held, Target: &f.Current.Target, Present: present, Object: zone.Ref(f.Current.Subject).String(),
		Fill: func() (zoneform.Values, error) {
			if c.QueryParam("stage") != "" {
				return lastStage(c.QueryParam("stage"), cluster, f.Current.Subject, shown)
			}
			if c.QueryParam("from") == "" {
				return shown, nil
			}
			old, err := editor.RevisionFrom(c, s.View(c), document.Ref{Kind: zone.KindName, Name: c.QueryParam("document")}, zone.Decode)
			return zoneform.Fill(f.Live.Effective(old)), err
		},
		Parse: form.Parse[zoneform.Values],
		Read: func(values *zoneform.Values, action form.RowAction, _ zone.Spec) (zone.Spec, plan.Findings) {
			values.EditRows(action)
			firstStage(site.Posted(c, "do"), values, shown)
			return values.Spec()
		},
		Revise: func(a *planner.Amendment, t editor.Typed[zoneform.Values, zone.Spec]) error {
			revised, changed := f.Live.Revise(f.Current, present, t.Merged)
			a.Insists = changed
			if next, err := tree.As[plan.Sequence](tree.Value(t.Values.Next)); err == nil && next.Last != nil {
				a.Next = &plan.Sequence{Subject: f.Current.Subject, Last: next.Last}
			}
			if !revised.Empty() {
				a.To = tree.Of(revised)
			}
			return nil
		},
		Page: func(values zoneform.Values, errs plan.Findings, grown string) views.FormPage {
			return f.View(values, errs, grown)
		},
	})
}

// openZones also returns the document's spec, if the cluster has it.
func (s *handlers) openZones(c echo.Context, cluster *snapshot.Snapshot) (f zoneform.Form, held tree.Value, err error) {
	subject := subjectOf(c)
	live, documents, err := s.inspect(c, cluster, subject)
	if err != nil {
		return f, tree.Absent, err
	}
	f = zoneform.Form{Live: live, Enabled: zone.Enabled(cluster), Current: zone.Spec{Target: editor.TargetOf(cluster.Cluster), Subject: subject}}
	wanted := document.Ref{Kind: zone.KindName, Name: c.QueryParam("document")}
	asked := slices.IndexFunc(documents, func(r document.Revision) bool { return r.Ref == wanted })
	if asked < 0 && c.QueryParam("stage") == "" { // A step that comes too early has its own answer.
		if err := editor.NoSuchDocument(c, wanted, subject.String(), cluster.Title()); err != nil {
			return f, tree.Absent, err
		}
	}
	if len(documents) > 0 {
		// The one asked for, or else the one that is in force.
		chosen := slices.MaxFunc(documents, func(a, b document.Revision) int {
			return cmp.Compare(document.TargetOf(a.Spec).Rank(), document.TargetOf(b.Spec).Rank())
		})
		if asked >= 0 {
			chosen = documents[asked]
		}
		f.Document = chosen.Name
		f.Current, err = zone.Decode(chosen.Spec)
		return f, chosen.Spec, err
	}
	name := strings.TrimSuffix(zone.Ref(subject).Name+"-"+subject.Component+subject.Sharding, "-")
	ref, err := s.FreeRef(c, document.Ref{Kind: zone.KindName, Name: cmp.Or(wanted.Name, name)})
	f.Document = ref.Name
	return f, tree.Absent, err
}
