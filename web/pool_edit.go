package web

import (
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/pool"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/views"
	"github.com/berth-dev/berth/web/form"
	"github.com/berth-dev/berth/web/poolform"
)

// poolEdit is one request to a pool's form.
type poolEdit struct {
	form   poolform.Form
	ref    document.Ref // of the override, which need not exist yet
	exists bool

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
	} else if edit.values, err = form.Parse[poolform.Values](c.Request().PostForm); err == nil {
		edit.opened, err = openedOf[pool.Spec](c, "opened")
	}
	if err != nil {
		return err
	}
	grown := edit.values.EditRows(posted(c, "do"))
	proposal, mistakes, err := edit.propose()
	if err != nil {
		return err
	}
	name := edit.form.Live.Pool.Name
	return s.edit(c, editing{
		title: "Review the change to pool " + name, proposal: proposal, mistakes: mistakes, opened: tree.Of(edit.opened), target: &edit.form.Override.Target,
		form: func(common views.Editor, errs plan.Findings) templ.Component {
			return views.EditPool(views.PoolForm{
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
			edit.form.Override, edit.ref, edit.exists = o.Pool, o.Ref, true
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
	edit.values = edit.form.Fill(effective)
	// Read back through the form, so that whatever it cannot show exactly is still no edit.
	edit.opened, _ = edit.values.Spec()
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

// propose applies the person's edits to the override as it is now, which may be newer than their form.
func (e poolEdit) propose() (change.Proposal, plan.Findings, error) {
	edited, mistakes := e.values.Spec()
	for _, setting := range []pool.Setting{pool.ConsolidateAfter, pool.ExpireAfter, pool.DiskSize, pool.AMISelectorTerms} {
		if e.opened.Has(setting) && !edited.Has(setting) && !slices.Contains(e.values.Reset, setting) {
			mistakes.Add(plan.Error, "invalid-value", "This cannot be left empty. It is %s now.",
				setting.Describe(e.opened.Value(setting))).Setting = string(setting)
		}
	}
	revised, err := e.form.Live.Revise(e.form.Override, e.opened, edited, e.values.Reset)
	switch {
	case err != nil:
		return change.Proposal{}, nil, err
	case !revised.Empty():
		return change.Proposal{Put: []document.Document{document.New(e.ref, tree.Of(revised))}}, mistakes, nil
	case e.exists:
		return change.Proposal{Remove: []document.Ref{e.ref}}, mistakes, nil
	default:
		return change.Proposal{}, mistakes, nil
	}
}
