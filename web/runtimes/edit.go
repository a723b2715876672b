package runtimes

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/runtimes"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/runtimes/runtimeform"
	"github.com/berth-dev/berth/web/site"
)

// editRuntimeClass serves the forms that create a class, edit one (?class=) and copy one (?copy=).
func (s *handlers) editRuntimeClass(c echo.Context, cluster *snapshot.Snapshot) error {
	if why := runtimeclass.Unreadable(cluster); why != "" {
		return fault.New(fault.Unavailable, "%s", why)
	}
	e := runtimeform.Editor{New: c.QueryParam("class") == ""}
	name := cmp.Or(c.QueryParam("class"), site.Posted(c, "name"))
	if c.Request().Method == http.MethodGet {
		name = cmp.Or(name, c.QueryParam("name"))
	}
	var mistakes plan.Findings
	if document.CheckName(name) != nil && e.New {
		mistakes.Invalid("name", "Give the class a name of lower-case letters, digits, '-' and '.'.")
		name = "unnamed"
	}
	held, err := s.heldClass(c, cluster, name)
	switch {
	case err != nil:
		return err
	case !e.New && !held.exists() && held.latest == tree.Absent && c.QueryParam("from") == "":
		return fault.New(fault.NotFound, "%s has no runtime class %q.", cluster.Cluster, name)
	}
	if !e.New {
		e.Object = runtimeclass.Ref(name).String()
	}
	if wanted := c.QueryParam("document"); held.latest == tree.Absent || held.ref.Name != wanted {
		if err := editor.NoSuchDocument(c, document.Ref{Kind: runtimeclass.KindName, Name: wanted}, "runtime class "+name, cluster.Title()); err != nil {
			return err
		}
	}
	revise, copyTo := held.revise, func(to []string) (editor.Review, error) { return s.copyOf(c, cluster, name, to) }
	if e.New {
		held, mistakes = creating(c, cluster, held, mistakes)
		revise, copyTo = held.create(name == c.QueryParam("name")), nil
	}
	e.Live, e.Document, e.Ref = held.live, held.spec, held.ref
	start, restored := held.present(), false
	if e.New && name == c.QueryParam("name") && !held.exists() && len(mistakes) == 0 {
		start, restored, err = s.restored(c, cluster.Cluster, held)
	}
	if err != nil {
		return err
	}

	return editor.Serve(s.Editor, c, editor.Form[runtimeform.Values, runtimeclass.Class]{
		Title: "Review the runtime class " + name, Ref: held.ref, Spec: held.latest, Target: &held.spec.Target, Present: held.present(), Object: e.Object,
		Fill:  func() (runtimeform.Values, error) { return s.prefillClass(c, cluster, held, start) },
		Parse: form.Parse[runtimeform.Values],
		Read: func(values *runtimeform.Values, action form.RowAction, _ runtimeclass.Class) (runtimeclass.Class, plan.Findings) {
			values.EditRows(action)
			edited, unreadable := values.Class()
			return edited, append(mistakes, unreadable...)
		},
		Revise: revise, Copy: copyTo,
		TakeOver: func(a planner.Amendment, from []string) ([]planner.Amendment, error) {
			return s.takeOver(c, a, name, from)
		},
		Page: func(values runtimeform.Values, errs plan.Findings, grown string) views.FormPage {
			page := pages.RuntimeForm{Class: c.QueryParam("class"), Copy: c.QueryParam("copy"), Restored: restored}
			e.Values, e.Grown = values, grown
			e.Fill(&page, errs)
			return page
		},
	})
}

// creating checks a new class's name. A document that has outlived its class does not take the name: the class is made from it again.
func creating(c echo.Context, cluster *snapshot.Snapshot, held heldClass, mistakes plan.Findings) (heldClass, plan.Findings) {
	switch {
	case len(mistakes) > 0:
	case held.exists() && site.Posted(c, "do") != "apply": // By then the fingerprint guards it.
		mistakes.Invalid("name", "There is a class named %s already. Edit that one, or choose another name.", held.name)
	case held.exists():
	case held.latest != tree.Absent && !only(held.spec.Target, cluster.Cluster) && held.name != c.QueryParam("name"):
		mistakes.Invalid("name", "Other clusters share the document of %s. Use Create %[1]s on the Runtime classes page, or choose another name.",
			held.name)
	default:
		return held, nil
	}
	fresh := heldClass{name: held.name, ref: held.ref}
	fresh.spec = specFor(fresh.ref, held.name, cluster.Cluster)
	return fresh, mistakes
}

type typed = editor.Typed[runtimeform.Values, runtimeclass.Class]

func (h heldClass) revise(a *planner.Amendment, t typed) error {
	spec, changed := h.spec.Revise(h.present(), t.Merged, h.beneath)
	a.Insists = changed
	if h.latest != tree.Absent || !h.exists() || len(changed) > 0 { // Not an empty document for a class that exists.
		a.To = tree.Of(spec)
	}
	return nil
}

// create is revise for a new class. Unless the form was opened under this name, what it showed then has no bearing.
func (h heldClass) create(openedSo bool) func(*planner.Amendment, typed) error {
	return func(a *planner.Amendment, t typed) error {
		if !openedSo {
			t.Merged, a.Conflicts = t.Edited, nil
		}
		return h.revise(a, t)
	}
}

// prefillClass starts from the class as its document makes it, an old revision of that, or another class.
func (s *handlers) prefillClass(c echo.Context, cluster *snapshot.Snapshot, held heldClass, start runtimeclass.Class) (runtimeform.Values, error) {
	switch original := c.QueryParam("copy"); {
	case c.QueryParam("from") != "":
		ref := document.Ref{Kind: runtimeclass.KindName, Name: cmp.Or(c.QueryParam("document"), held.name)}
		old, err := editor.RevisionFrom(c, s.View(c), ref, runtimeclass.Decode)
		old.Handler = cmp.Or(old.Handler, held.live.Handler)
		return runtimeform.Of(held.name, old.Over(held.beneath)), err
	case original == "":
		return runtimeform.Of(c.QueryParam("name"), start), nil
	case cluster.RuntimeClass(original) == nil:
		return runtimeform.Values{}, fault.New(fault.NotFound, "%s has no runtime class %q to copy.", cluster.Cluster, original)
	default:
		return runtimeform.Of(original+"-copy", runtimeclass.ClassOf(cluster.RuntimeClass(original).Body)), nil
	}
}
