package web

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/zone"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	zoneviews "github.com/berth-dev/berth/views/zones"
	"github.com/berth-dev/berth/web/form"
	"github.com/berth-dev/berth/web/zoneform"
)

func (s *server) editZones(c echo.Context) error {
	f, held, err := s.openZones(c)
	if err != nil {
		return err
	}
	ref := document.Ref{Kind: zone.KindName, Name: f.Document}
	values := zoneform.Fill(f.Live.Present(f.Current))
	present, _ := values.Spec() // Read back through the form, so that whatever it cannot show exactly is still no edit.
	opened := present
	switch {
	case c.Request().Method == http.MethodPost:
		values, err = form.Parse[zoneform.Values](c.Request().PostForm)
		if err != nil {
			return err
		}
		opened, err = openedOf[zone.Spec](c, "opened")
		if err != nil {
			return err
		}
	case c.QueryParam("from") != "":
		old, err := revisionFrom(c, s.Changes, document.Ref{Kind: zone.KindName, Name: c.QueryParam("document")}, zone.Decode)
		if err != nil {
			return err
		}
		values = zoneform.Fill(f.Live.Effective(old))
	}
	grown := values.EditRows(posted(c, "do"))
	edited, mistakes := values.Spec()

	merged, conflicts, err := rebase(opened, edited, present)
	if err != nil {
		return err
	}
	revised, changed := f.Live.Revise(f.Current, present, merged)
	amendment := planner.Amendment{Ref: ref, From: held, Insists: changed, Conflicts: conflicts}
	if !revised.Empty() {
		amendment.To = tree.Of(revised)
	}
	return s.edit(c, editing{
		title: "Review the zones of " + f.Current.String(), amendment: amendment, mistakes: mistakes,
		opened: tree.Of(opened), target: &f.Current.Target,
		form: func(common views.Editor, errs plan.Findings) templ.Component {
			view := f.View(values, errs, grown)
			view.Editor = common
			return zoneviews.EditZones(view)
		},
	})
}

// openZones also returns the document's spec, if the cluster has it.
func (s *server) openZones(c echo.Context) (f zoneform.Form, held tree.Value, err error) {
	cluster, err := s.cluster(c)
	if err != nil {
		return f, tree.Absent, err
	}
	subject := subjectOf(c)
	live, documents, err := s.inspect(c, cluster, subject)
	if err != nil {
		return f, tree.Absent, err
	}
	f = zoneform.Form{Live: live, Enabled: zone.Enabled(cluster), Current: zone.Spec{Target: target(cluster.Cluster), Subject: subject}}
	if len(documents) > 0 {
		// The one asked for, or else the one that is in force.
		chosen := slices.MaxFunc(documents, func(a, b document.Revision) int {
			return cmp.Compare(document.TargetOf(a.Spec).Rank(), document.TargetOf(b.Spec).Rank())
		})
		if i := slices.IndexFunc(documents, func(r document.Revision) bool { return r.Name == c.QueryParam("document") }); i >= 0 {
			chosen = documents[i]
		}
		f.Document = chosen.Name
		f.Current, err = zone.Decode(chosen.Spec)
		return f, chosen.Spec, err
	}
	name := strings.TrimSuffix(zone.Ref(subject).Name+"-"+subject.Component+subject.Sharding, "-")
	ref, err := s.freeRef(c.Request().Context(), document.Ref{Kind: zone.KindName, Name: cmp.Or(c.QueryParam("document"), name)})
	f.Document = ref.Name
	return f, tree.Absent, err
}
