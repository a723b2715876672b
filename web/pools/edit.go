package pools

import (
	"cmp"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/pools"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/pools/poolform"
	"github.com/berth-dev/berth/web/site"
)

// poolEdit is one request to a pool's form.
type poolEdit struct {
	form poolform.Form
	ref  document.Ref // of the override, which need not exist yet
	held tree.Value   // its spec, as the cluster has it
}

func (s *handlers) editPool(c echo.Context, cluster *snapshot.Snapshot) error {
	e, err := s.openPool(c, cluster)
	if err != nil {
		return err
	}
	var suggested []string
	name := e.form.Live.Pool.Name
	return editor.Serve(s.Editor, c, editor.Form[poolform.Values, pool.Spec]{
		Title: "Review the change to pool " + name, Ref: e.ref, Spec: e.held, Target: &e.form.Override.Target, Present: e.present(),
		Object: pool.Ref(name).String(),
		Fill: func() (poolform.Values, error) {
			if c.QueryParam("from") != "" {
				return s.rewound(c, e)
			}
			suggestion, err := editor.Suggestion(c, pool.Decode)
			spec, _, overlayErr := pool.Rewind(e.form.Effective(), pool.Spec{}, suggestion)
			values := e.form.Fill(spec)
			suggested = values.Suggest(c.QueryParams())
			for _, setting := range suggestion.Settings() {
				suggested = append(suggested, string(setting)+" "+setting.Describe(suggestion.Value(setting)))
			}
			return values, cmp.Or(err, overlayErr)
		},
		Parse: form.Parse[poolform.Values],
		Read: func(values *poolform.Values, action form.RowAction, opened pool.Spec) (pool.Spec, plan.Findings) {
			values.EditRows(action)
			edited, mistakes := values.Spec()
			return edited, append(mistakes, contradictions(opened, edited, values.Reset)...)
		},
		Revise:   e.revise,
		Copy:     func(to []string) (editor.Review, error) { return s.copyOf(c, cluster, to) },
		TakeOver: func(a planner.Amendment, from []string) ([]planner.Amendment, error) { return s.takeOver(c, a, from) },
		Beside:   func(values poolform.Values) templ.Component { return pages.FormChoice(e.form.ChoiceOf(values)) },
		Page: func(values poolform.Values, errs plan.Findings, grown string) views.FormPage {
			return pages.PoolForm{Pool: name, Labels: e.form.Labels(), Suggested: suggested, Sections: e.form.Sections(values, errs, grown)}
		},
	})
}

// rewound fills the form with an earlier revision of the override.
func (s *handlers) rewound(c echo.Context, e poolEdit) (poolform.Values, error) {
	old, err := editor.RevisionFrom(c, s.View(c), overrideRef(c.QueryParam("override")), pool.Decode)
	if err != nil {
		return poolform.Values{}, err
	}
	rewound, reset, err := pool.Rewind(e.form.Effective(), e.form.Override, old)
	values := e.form.Fill(rewound)
	values.Reset = reset
	return values, err
}

func (s *handlers) openPool(c echo.Context, cluster *snapshot.Snapshot) (edit poolEdit, err error) {
	name, wanted := c.Param("name"), c.QueryParam("override")
	p := cluster.Pool(name)
	if p == nil {
		return edit, fault.New(fault.NotFound, "Berth sees no pool named %q in %s.", name, cluster.Cluster)
	}
	overrides, err := overridesIn(s.View(c), cluster.Cluster)
	if err != nil {
		return edit, err
	}
	edit.form = poolform.Form{
		Cluster:  cluster,
		Live:     pool.NewLive(cluster, p, overrides.ledgers),
		Override: pool.Spec{Target: editor.TargetOf(cluster.Cluster), Pool: name},
		TimeZone: site.ReadersZone(c).String(),
	}
	for _, o := range overrides.of(name) {
		// An override that other clusters share is edited only when asked for. Otherwise this cluster gets one of its own, which outranks it.
		if o.Pool.Pool == name && (o.Name == wanted || wanted == "" && o.Pool.Edits() && o.Pool.Assignment == nil) {
			edit.form.Override, edit.ref, edit.held = o.Pool, o.Ref, o.Spec
			return edit, nil
		}
	}
	if err := editor.NoSuchDocument(c, overrideRef(wanted), "pool "+name, cluster.Title()); err != nil {
		return edit, err
	}
	edit.ref, err = s.FreeRef(c, overrideRef(cmp.Or(wanted, name)))
	return edit, err
}

// present is read back through the form, so that whatever that cannot show exactly is still no edit.
func (e poolEdit) present() pool.Spec {
	spec, _ := e.form.Fill(e.form.Effective()).Spec()
	return spec
}

func (e poolEdit) revise(a *planner.Amendment, t editor.Typed[poolform.Values, pool.Spec]) error {
	present := e.present()
	for _, setting := range t.Values.Reset {
		shown, now := t.Opened.Value(setting), present.Value(setting)
		if now != shown && t.Edited.Value(setting) == shown && e.form.Override.Has(setting) {
			a.Conflicts = append(a.Conflicts, tree.Conflict{
				Path: strings.SplitN(string(setting), ".", 2), Base: shown, Theirs: now, Ours: e.form.Live.Origin(setting).Beneath,
			})
		}
	}
	revised, changed, err := e.form.Live.Revise(e.form.Override, present, t.Merged, t.Values.Reset)
	a.Insists = changed
	if !revised.Empty() {
		a.To = tree.Of(revised)
	}
	return err
}

func contradictions(opened, edited pool.Spec, reset []pool.Setting) (mistakes plan.Findings) {
	for _, setting := range []pool.Setting{pool.ConsolidateAfter, pool.ExpireAfter, pool.DiskSize, pool.AMISelectorTerms} {
		if opened.Has(setting) && !edited.Has(setting) && !slices.Contains(reset, setting) {
			mistakes.Invalid(string(setting), "This cannot be left empty. It is %s now.", setting.Describe(opened.Value(setting)))
		}
	}
	for _, setting := range reset {
		if value := edited.Value(setting); value != tree.Absent && value != opened.Value(setting) {
			mistakes.Invalid(string(setting), "This is both reset and changed to %s. Untick the reset, or put %s back.",
				setting.Describe(value), setting.Describe(opened.Value(setting)))
		}
	}
	return mistakes
}
