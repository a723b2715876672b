package web

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	profileviews "github.com/berth-dev/berth/views/profiles"
)

// profileEdit is one request to a profile's form.
type profileEdit struct {
	name   string
	isNew  bool
	latest tree.Value
	keys   []profileviews.KeyState

	// current is the profile as it is now, and edited as it is typed.
	current, edited autoscaler.Spec
	opened          profileState
}

// profileState is what a profile's form shows: its own settings, and beside each the value that the autoscaler has.
type profileState struct {
	Settings autoscaler.Settings `json:"settings,omitempty"`
	Live     autoscaler.Settings `json:"live,omitempty"`
}

func (e profileEdit) present() profileState {
	state := profileState{Settings: e.current.Settings, Live: autoscaler.Settings{}}
	for _, key := range e.keys {
		state.Live[key.Name] = document.Scalar(key.Value)
	}
	return state
}

func (s *server) editProfile(c echo.Context) error {
	e, err := s.openProfile(c)
	if err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet {
		err = s.prefill(c, &e)
	} else {
		err = e.read(c)
	}
	if err != nil {
		return err
	}

	var mistakes plan.Findings
	ref := document.Ref{Kind: autoscaler.KindName, Name: e.name}
	if err := document.CheckName(e.name); err != nil {
		mistakes.Add(plan.Error, "invalid-value", "%v", err).Setting, ref.Name = "name", "unnamed"
	} else if e.isNew && e.latest != tree.Absent && posted(c, "do") != "apply" { // By then the fingerprint guards it.
		mistakes.Add(plan.Error, "invalid-value", "There is a profile named %s already. Edit that one, or choose another name.", e.name).Setting = "name"
	}
	amendment, err := e.amend(ref)
	if err != nil {
		return err
	}
	return s.edit(c, editing{
		title:     "Review the profile " + e.name,
		amendment: amendment,
		opened:    tree.Of(e.opened),
		target:    &e.current.Target,
		mistakes:  mistakes,
		form:      e.view,
	})
}

func (s *server) openProfile(c echo.Context) (e profileEdit, err error) {
	ctx := c.Request().Context()
	cluster, err := s.cluster(c)
	if err != nil {
		return e, err
	}
	e.isNew = c.QueryParam("profile") == ""
	e.name = cmp.Or(c.QueryParam("profile"), posted(c, "name"))
	if e.isNew && c.Request().Method == http.MethodGet {
		suggestion := document.Ref{Kind: autoscaler.KindName, Name: cmp.Or(c.QueryParam("start"), "custom")}
		suggestion, err = s.freeRef(ctx, suggestion)
		if err != nil {
			return e, err
		}
		e.name = suggestion.Name
	}
	latest, err := s.Changes.History.LatestRevision(ctx, document.Ref{Kind: autoscaler.KindName, Name: e.name})
	if err != nil {
		return e, err
	}
	e.current = autoscaler.Spec{Target: target(cluster.Cluster), Deployment: chosenDeployment(c, cluster)}
	e.latest = latest.Spec
	if e.latest != tree.Absent && !e.isNew {
		e.current, err = autoscaler.Decode(latest.Spec)
		if err != nil {
			return e, err
		}
	}
	found, err := autoscaler.Find(cluster, e.current.Deployment)
	if err != nil {
		return e, fault.New(fault.NotFound, "%s", words.Sentence(err.Error()))
	}
	holdings, err := s.Changes.History.Holdings(ctx, cluster.Cluster)
	e.keys = keyStates(found, holdings.Ledgers)
	return e, err
}

// prefill starts from the profile, an old revision of it, the live settings or a preset.
func (s *server) prefill(c echo.Context, e *profileEdit) (err error) {
	e.opened, e.edited = e.present(), e.current
	start := c.QueryParam("start")
	switch preset := slices.IndexFunc(autoscaler.Presets, func(p autoscaler.Preset) bool { return p.Name == start }); {
	case c.QueryParam("from") != "":
		e.edited, err = revisionFrom(c, s.Changes, document.Ref{Kind: autoscaler.KindName, Name: e.name}, autoscaler.Decode)
	case preset >= 0 || start == "live":
		e.edited.Settings = autoscaler.Settings{}
		for _, key := range e.keys {
			value := document.Scalar(key.Value)
			if preset >= 0 {
				value = autoscaler.Presets[preset].Settings[key.Name]
			}
			if value != "" && key.ReadOnly == "" {
				e.edited.Settings[key.Name] = value
			}
		}
	}
	return err
}

func (e *profileEdit) read(c echo.Context) (err error) {
	e.opened, err = openedOf[profileState](c, "opened")
	if err != nil {
		return err
	}
	e.edited = autoscaler.Spec{Settings: autoscaler.Settings{}}
	for _, key := range autoscaler.Keys {
		if value := posted(c, key.Name); value != "" {
			e.edited.Settings[key.Name] = document.Scalar(value)
		}
	}
	return nil
}

func (e profileEdit) amend(ref document.Ref) (planner.Amendment, error) {
	present := e.present()
	merged, conflicts, err := rebase(e.opened, profileState{Settings: e.edited.Settings, Live: e.opened.Live}, present)
	// The autoscaler may have got another value from someone who has not touched the profile.
	for _, key := range e.keys {
		typed, shown, now := e.edited.Settings[key.Name], e.opened.Live[key.Name], present.Live[key.Name]
		untouched := e.opened.Settings[key.Name] == present.Settings[key.Name]
		if untouched && typed != "" && typed != present.Settings[key.Name] && now != shown && now != typed {
			conflicts = append(conflicts, tree.Conflict{Path: []string{"settings", key.Name}, Base: tree.Of(shown), Ours: tree.Of(typed), Theirs: tree.Of(now)})
		}
	}
	revised := e.current
	revised.Settings = merged.Settings
	a := planner.Amendment{Ref: ref, To: tree.Of(revised), Conflicts: conflicts}
	if !e.isNew {
		a.From = e.latest
	}
	return a, err
}

func (e profileEdit) view(common views.Editor, errs plan.Findings) templ.Component {
	form := profileviews.ProfileForm{Editor: common, Title: "Edit profile " + e.name, New: e.isNew}
	if e.isNew {
		form.Title, form.Controls = "New autoscaler profile", []*views.Control{{Name: "name", Label: "Name", Value: e.name}}
	}
	controls := slices.Clone(form.Controls)
	for _, key := range e.keys {
		field, value := profileviews.ProfileField{KeyState: key}, string(e.edited.Settings[key.Name])
		// One that is read-only keeps its input while the profile has it, so that it can be taken out.
		if key.ReadOnly == "" || value != "" {
			field.Control = &views.Control{Name: key.Name, Label: key.Label, Unit: string(key.Type), Help: key.Help, Value: value}
			if key.Type == autoscaler.Boolean {
				field.Control.Unit = ""
				field.Control.Options = []views.Option{{Label: "Not in this profile"}, {Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
			}
			controls = append(controls, field.Control)
		}
		form.Fields = append(form.Fields, field)
	}
	for _, control := range controls {
		control.Errors = errs.About(control.Name)
	}
	views.FocusFirstError(controls...)
	return profileviews.EditProfile(form)
}
