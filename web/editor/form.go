package editor

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/site"
)

// Form is one request to the form of a document. Values are as typed, and State is what they come to.
type Form[Values, State any] struct {
	// Title is that of the review page.
	Title string
	Ref   document.Ref
	// Object is what the form is about, as history names it. It is empty for one that does not exist yet.
	Object string
	// Spec is the document's as it is now, or Absent, and Target its target. Without one, the form has no say in that.
	Spec   tree.Value
	Target *document.Target
	// Present is what the form would show if it were opened now.
	Present State

	// Fill gives the values to open with, and Parse those that were posted.
	Fill  func() (Values, error)
	Parse func(url.Values) (Values, error)
	// Read does what a row's button asks. The mistakes are in what cannot even be put into a document.
	Read func(values *Values, action form.RowAction, opened State) (edited State, mistakes plan.Findings)
	// Revise completes the amendment.
	Revise func(*planner.Amendment, Typed[Values, State]) error
	// Copy, if set, proposes that other clusters have what this one has. That is what is meant by ticking them and typing nothing.
	Copy func(to []string) (Review, error)
	// TakeOver, if set, takes a document's settings out of those that other clusters have of their own, with which it would conflict.
	TakeOver func(a planner.Amendment, from []string) ([]planner.Amendment, error)
	// Page lays the form out, with errors beside their fields. grown names the list that has just got a row, and there are then no errors.
	Page func(values Values, errs plan.Findings, grown string) views.FormPage
	// Beside, if set, renders what the form says of its values beside the impact.
	Beside func(Values) templ.Component
}

// Typed is what a person has made of a form. Merged is Edited, carried over from Opened to the present.
type Typed[Values, State any] struct {
	Values                 Values
	Opened, Edited, Merged State
}

// Serve opens or reads a form, merges what was typed with what others have done meanwhile, and proposes the result.
func Serve[Values, State any](s *Editor, c echo.Context, f Form[Values, State]) error {
	t, err := f.open(c)
	if err != nil {
		return err
	}
	e := editing{
		title: f.Title, amendment: planner.Amendment{Ref: f.Ref, From: f.Spec}, opened: tree.Of(t.Opened),
		target: f.Target, copy: f.Copy, takeOver: f.TakeOver, object: f.Object,
	}
	action := form.ParseRowAction(site.Posted(c, "do"))
	t.Edited, e.mistakes = f.Read(&t.Values, action, t.Opened)
	t.Merged, e.amendment.Conflicts, err = rebase(t.Opened, t.Edited, f.Present)
	if err != nil {
		return err
	}
	if err := f.Revise(&e.amendment, t); err != nil {
		return err
	}
	if f.Beside != nil {
		e.beside = f.Beside(t.Values)
	}
	e.form = func(errs plan.Findings) views.FormPage { return f.Page(t.Values, errs, action.Grown()) }
	return s.edit(c, e)
}

func (f Form[Values, State]) open(c echo.Context) (t Typed[Values, State], err error) {
	if c.Request().Method == http.MethodGet {
		t.Opened = f.Present
		t.Values, err = f.Fill()
		return t, err
	}
	t.Values, err = f.Parse(c.Request().PostForm)
	if err == nil {
		t.Opened, err = openedOf[State](c, "opened")
	}
	return t, err
}

// openedOf returns what a posted form first showed.
func openedOf[T any](c echo.Context, field string) (T, error) {
	opened, err := tree.As[T](tree.Value(site.Posted(c, field)))
	if err != nil {
		return opened, fault.New(fault.Invalid, "The form could not be read. Open it again.")
	}
	return opened, nil
}

// rebase carries a person's edits over to what their form would show if they opened it now.
func rebase[T any](opened, edited, present T) (T, []tree.Conflict, error) {
	merged, conflicts := tree.Merge(tree.Of(opened), tree.Of(edited), tree.Of(present))
	result, err := tree.As[T](merged)
	return result, conflicts, err
}

// Suggestion returns the spec that a link to a form has, or a zero one. It is only typed in, and checked like any other input.
func Suggestion[Spec any](c echo.Context, decode func(tree.Value) (Spec, error)) (spec Spec, _ error) {
	value, err := tree.Parse([]byte(cmp.Or(c.QueryParam("suggest"), "{}")))
	if err == nil {
		spec, err = decode(value)
	}
	if err != nil {
		return spec, fault.New(fault.Invalid, "The link's suggestion cannot be read. Open it again from the page that had it.")
	}
	return spec, nil
}

// NoSuchDocument is for a form whose address names a document that its subject does not have. It is nil where the form goes on all the same:
// an old revision brings a deleted document back, and a form that was open while that was deleted leads to its conflict.
func NoSuchDocument(c echo.Context, ref document.Ref, subject, cluster string) error {
	if ref.Name == "" || c.QueryParam("from") != "" || c.Request().Method != http.MethodGet {
		return nil
	}
	return fault.New(fault.NotFound, "There is no %s for %s in %s. Open the form from the page of %[2]s.", views.DocumentTitle(ref), subject, cluster)
}

// RevisionFrom returns a document as the change that a form's URL names left it.
func RevisionFrom[Spec any](c echo.Context, view change.View, ref document.Ref, decode func(tree.Value) (Spec, error)) (spec Spec, err error) {
	id, err := site.WholeNumber("from", c.QueryParam("from"))
	if err != nil {
		return spec, err
	}
	old, err := view.Change(id)
	if err != nil {
		return spec, err
	}
	if old.HasEdit(ref) {
		return decode(old.Edit(ref).Spec)
	}
	return spec, fault.New(fault.NotFound, "Change %d has no document %s.", id, ref)
}
