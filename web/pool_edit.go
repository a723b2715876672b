package web

import (
	"net/http"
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
	"github.com/berth-dev/berth/views"
	poolviews "github.com/berth-dev/berth/views/pools"
	"github.com/berth-dev/berth/web/poolform"
)

// poolEdit is one request to a pool's form.
type poolEdit struct {
	form poolform.Form
	ref  document.Ref // of the override, which need not exist yet
	held tree.Value   // its spec, as the cluster has it

	opened    pool.Spec
	values    poolform.Values
	suggested []string
}

func (s *server) editPool(c echo.Context) error {
	edit, err := s.openPool(c)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet {
		err = s.fillPoolForm(c, &edit)
	} else {
		edit.values, edit.opened, err = readForm[poolform.Values, pool.Spec](c)
	}
	if err != nil {
		return err
	}
	grown := edit.values.EditRows(posted(c, "do"))
	amendment, mistakes, err := edit.amend()
	if err != nil {
		return err
	}
	name := edit.form.Live.Pool.Name
	return s.edit(c, editing{
		title: "Review the change to pool " + name, amendment: amendment, mistakes: mistakes, opened: tree.Of(edit.opened), target: &edit.form.Override.Target,
		form: func(common views.Editor, errs plan.Findings) templ.Component {
			return poolviews.EditPool(poolviews.PoolForm{
				Editor: common, Pool: name, Override: edit.ref.Name, Suggested: edit.suggested, Sections: edit.form.Sections(edit.values, errs, grown),
			})
		},
	})
}

func (s *server) openPool(c echo.Context) (edit poolEdit, err error) {
	ctx, name, wanted := c.Request().Context(), c.Param("name"), c.QueryParam("override")
	cluster, err := s.cluster(c)
	if err != nil {
		return edit, err
	}
	p := cluster.Pool(name)
	if p == nil {
		return edit, fault.New(fault.NotFound, "Berth sees no pool named %q in %s.", name, cluster.Cluster)
	}
	overrides, err := s.overridesIn(ctx, cluster.Cluster)
	if err != nil {
		return edit, err
	}
	edit.form = poolform.Form{
		Cluster:  cluster,
		Live:     pool.NewLive(cluster, p, overrides.ledgers),
		Override: pool.Spec{Target: target(cluster.Cluster), Pool: name},
		TimeZone: readersZone(c).String(),
	}
	for _, o := range overrides.of(name) {
		// An override that other clusters share is edited only when asked for. Otherwise this cluster gets one of its own, which outranks it.
		if o.Pool.Pool == name && (o.Name == wanted || wanted == "" && o.Pool.Edits() && o.Pool.Assignment == nil) {
			edit.form.Override, edit.ref, edit.held = o.Pool, o.Ref, o.Spec
			return edit, nil
		}
	}
	if wanted != "" {
		name = wanted
	}
	edit.ref, err = s.freeRef(ctx, overrideRef(name))
	return edit, err
}

func (s *server) fillPoolForm(c echo.Context, edit *poolEdit) error {
	effective := edit.form.Effective()
	edit.values, edit.opened = edit.form.Fill(effective), edit.present()
	if c.QueryParam("from") == "" {
		edit.suggested = edit.values.Suggest(c.QueryParams())
		return nil
	}

	old, err := revisionFrom(c, s.Changes, overrideRef(c.QueryParam("override")), pool.Decode)
	if err != nil {
		return err
	}
	rewound, reset, err := pool.Rewind(effective, edit.form.Override, old)
	if err != nil {
		return err
	}
	edit.values = edit.form.Fill(rewound)
	edit.values.Reset = reset
	return nil
}

// present is read back through the form, so that whatever that cannot show exactly is still no edit.
func (e poolEdit) present() pool.Spec {
	spec, _ := e.form.Fill(e.form.Effective()).Spec()
	return spec
}

func (e poolEdit) amend() (a planner.Amendment, mistakes plan.Findings, err error) {
	edited, mistakes := e.values.Spec()
	present := e.present()
	merged, conflicts, err := rebase(e.opened, edited, present)
	if err != nil {
		return a, nil, err
	}
	for _, setting := range e.values.Reset {
		shown, now := e.opened.Value(setting), present.Value(setting)
		if now != shown && edited.Value(setting) == shown && e.form.Override.Has(setting) {
			conflicts = append(conflicts, tree.Conflict{
				Path: strings.SplitN(string(setting), ".", 2), Base: shown, Theirs: now, Ours: e.form.Live.Origin(setting).Beneath,
			})
		}
	}
	revised, changed, err := e.form.Live.Revise(e.form.Override, present, merged, e.values.Reset)
	a = planner.Amendment{Ref: e.ref, From: e.held, Insists: changed, Conflicts: conflicts}
	if !revised.Empty() {
		a.To = tree.Of(revised)
	}
	return a, append(mistakes, e.contradictions(edited)...), err
}

func (e poolEdit) contradictions(edited pool.Spec) (mistakes plan.Findings) {
	for _, setting := range []pool.Setting{pool.ConsolidateAfter, pool.ExpireAfter, pool.DiskSize, pool.AMISelectorTerms} {
		if e.opened.Has(setting) && !edited.Has(setting) && !slices.Contains(e.values.Reset, setting) {
			mistakes.Add(plan.Error, "invalid-value", "This cannot be left empty. It is %s now.",
				setting.Describe(e.opened.Value(setting))).Setting = string(setting)
		}
	}
	for _, setting := range e.values.Reset {
		if typed := edited.Value(setting); typed != tree.Absent && typed != e.opened.Value(setting) {
			mistakes.Add(plan.Error, "invalid-value", "This is both reset and changed to %s. Untick the reset, or put %s back.",
				setting.Describe(typed), setting.Describe(e.opened.Value(setting))).Setting = string(setting)
		}
	}
	return mistakes
}
