package runtimes

import (
	"cmp"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/runtimes"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/runtimes/runtimeform"
	"github.com/berth-dev/berth/web/site"
)

// heldClass is a runtime class in one cluster, with Berth's part in it.
type heldClass struct {
	ref           document.Ref
	live, beneath runtimeclass.Class
	// spec is the document as it is now, or an empty one for this cluster.
	spec   runtimeclass.Spec
	latest tree.Value
	// inForce is set if the cluster has the class, and that revision of the document.
	inForce bool
	// elsewhere is set if the document is for other clusters only.
	elsewhere string
}

func (s *handlers) heldClass(c echo.Context, cluster *snapshot.Snapshot, name string) (h heldClass, err error) {
	h.ref, h.spec.Target = document.Ref{Kind: runtimeclass.KindName, Name: name}, editor.TargetOf(cluster.Cluster)
	holdings, err := s.View(c).Holdings(cluster.Cluster)
	if err != nil {
		return h, err
	}
	body := cluster.Body(runtimeclass.KindName, name)
	h.live, h.beneath = runtimeclass.ClassOf(body), runtimeclass.Beneath(body, holdings.Ledgers[runtimeclass.Ref(name)])
	latest, err := s.View(c).Document(h.ref)
	if err != nil || latest.Spec == tree.Absent {
		return h, err
	}
	h.latest, h.inForce = latest.Spec, h.live.Handler != "" && slices.Contains(holdings.Documents, latest)
	h.spec, err = runtimeclass.Decode(latest.Spec)
	if matched, _ := s.View(c).Match(h.spec.Target); !holdings.Has(h.ref) && !slices.Contains(matched, cluster.Cluster) {
		h.elsewhere = "The document " + h.ref.String() + " is for " + cmp.Or(words.And(matched), "other clusters") +
			", and a name has only one. Add " + cluster.Cluster + " to it with `berth apply`."
	}
	return h, err
}

func (h heldClass) exists() bool { return h.live.Handler != "" || h.latest != tree.Absent }

// present is what the form opens with: the class as it is, or as a document that is on its way will make it.
func (h heldClass) present() runtimeclass.Class {
	if h.inForce {
		return h.live
	}
	return h.spec.Over(h.live)
}

// editRuntimeClass serves the forms that create a class, edit one (?class=) and copy one (?copy=).
func (s *handlers) editRuntimeClass(c echo.Context, cluster *snapshot.Snapshot) error {
	if why := runtimeclass.Unreadable(cluster); why != "" {
		return fault.New(fault.Unavailable, "%s", why)
	}
	e := runtimeform.Editor{New: c.QueryParam("class") == ""}
	held, err := s.heldClass(c, cluster, cmp.Or(c.QueryParam("class"), site.Posted(c, "name")))
	switch {
	case err != nil:
		return err
	case !e.New && held.elsewhere != "":
		return fault.New(fault.Conflict, "%s", held.elsewhere)
	case !e.New && !held.exists() && c.QueryParam("from") == "":
		return fault.New(fault.NotFound, "%s has no runtime class %q.", cluster.Cluster, held.ref.Name)
	}

	var mistakes plan.Findings
	if err := document.CheckName(held.ref.Name); err != nil {
		mistakes.Invalid("name", "Give the class a name of lower-case letters, digits, '-' and '.'.")
		held.ref.Name = "unnamed"
	} else if e.New && held.exists() && site.Posted(c, "do") != "apply" { // By then the fingerprint guards it.
		mistakes.Invalid("name", "%s",
			cmp.Or(held.elsewhere, "There is a class named "+held.ref.Name+" already. Edit that one, or choose another name."))
	}
	if e.New {
		held = heldClass{ref: held.ref, spec: runtimeclass.Spec{Target: editor.TargetOf(cluster.Cluster)}}
	}
	e.Live, e.Document = held.live, held.spec

	return editor.Serve(s.Editor, c, editor.Form[runtimeform.Values, runtimeclass.Class]{
		Title: "Review the runtime class " + held.ref.Name, Ref: held.ref, Spec: held.latest, Target: &held.spec.Target, Present: held.present(),
		Fill:  func() (runtimeform.Values, error) { return s.prefillClass(c, cluster, held) },
		Parse: form.Parse[runtimeform.Values],
		Read: func(values *runtimeform.Values, action form.RowAction, _ runtimeclass.Class) (runtimeclass.Class, plan.Findings) {
			values.EditRows(action)
			edited, unreadable := values.Class()
			return edited, append(mistakes, unreadable...)
		},
		Revise: held.revise,
		Page: func(values runtimeform.Values, common views.Editor, errs plan.Findings, grown string) templ.Component {
			page := pages.RuntimeForm{Editor: common, Class: c.QueryParam("class"), Copy: c.QueryParam("copy")}
			e.Values, e.Grown = values, grown
			e.Fill(&page, errs)
			for i, list := range page.Lists {
				if !e.New {
					page.Lists[i].Object, page.Lists[i].Field = runtimeclass.Ref(held.ref.Name).String(), runtimeform.Fields[list.Name]
				}
			}
			return pages.EditRuntimeClass(page)
		},
	})
}

func (h heldClass) revise(a *planner.Amendment, t editor.Typed[runtimeform.Values, runtimeclass.Class]) error {
	spec, changed := h.spec.Revise(h.present(), t.Merged, h.beneath)
	a.Insists = changed
	if h.latest != tree.Absent || h.live.Handler == "" || len(changed) > 0 { // Not an empty document for a class that exists.
		a.To = tree.Of(spec)
	}
	return nil
}

// prefillClass starts from the class as its document makes it, an old revision of that, or another class.
func (s *handlers) prefillClass(c echo.Context, cluster *snapshot.Snapshot, held heldClass) (runtimeform.Values, error) {
	switch original := c.QueryParam("copy"); {
	case c.QueryParam("from") != "":
		old, err := editor.RevisionFrom(c, s.View(c), held.ref, runtimeclass.Decode)
		old.Handler = cmp.Or(old.Handler, held.live.Handler)
		return runtimeform.Of(held.ref.Name, old.Over(held.beneath)), err
	case original == "":
		return runtimeform.Of(c.QueryParam("name"), held.present()), nil
	case cluster.RuntimeClass(original) == nil:
		return runtimeform.Values{}, fault.New(fault.NotFound, "%s has no runtime class %q to copy.", cluster.Cluster, original)
	default:
		return runtimeform.Of(original+"-copy", runtimeclass.ClassOf(cluster.RuntimeClass(original).Body)), nil
	}
}
