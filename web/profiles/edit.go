package profiles

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/profiles"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/editor/form"
	"github.com/berth-dev/berth/web/site"
)

// profileEdit is one request to a profile's form.
type profileEdit struct {
	name   string
	isNew  bool
	latest tree.Value
	keys   []pages.KeyState
	object plan.ObjectRef

	// current is the profile as it is now.
	current autoscaler.Spec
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

func (s *handlers) editProfile(c echo.Context, cluster *snapshot.Snapshot) error {
	e, err := s.openProfile(c, cluster)
	if err != nil {
		return err
	}
	suggestion, err := editor.Suggestion(c, autoscaler.Decode)
	if err != nil {
		return err
	}
	// A second profile that set the same key would conflict with the first.
	owned := lists.Find(e.keys, func(k pages.KeyState) bool { return k.Profile != "" && suggestion.Settings[k.Name] != "" })
	if e.isNew && owned.Profile != "" && c.Request().Method == http.MethodGet {
		return c.Redirect(http.StatusSeeOther, views.In(cluster.Cluster, "/autoscaler/edit", "profile", owned.Profile, "suggest", c.QueryParam("suggest")))
	}
	var mistakes plan.Findings
	ref := document.Ref{Kind: autoscaler.KindName, Name: e.name}
	if err := document.CheckName(e.name); err != nil {
		mistakes.Add(plan.Error, "invalid-value", "%v", err).Setting, ref.Name = "name", "unnamed"
	} else if e.isNew && e.latest != tree.Absent && site.Posted(c, "do") != "apply" { // By then the fingerprint guards it.
		mistakes.Invalid("name", "There is a profile named %s already. Edit that one, or choose another name.", e.name)
	}
	if e.isNew {
		e.latest = tree.Absent
	}
	return editor.Serve(s.Editor, c, editor.Form[autoscaler.Settings, profileState]{
		Title: "Review the profile " + e.name, Ref: ref, Spec: e.latest, Target: &e.current.Target, Present: e.present(), Object: e.object.String(),
		Fill: func() (autoscaler.Settings, error) {
			values, err := s.prefill(c, e)
			filled := autoscaler.Settings{}
			maps.Copy(filled, values)
			maps.Copy(filled, suggestion.Settings)
			return filled, err
		},
		Parse: parseSettings,
		Read: func(values *autoscaler.Settings, _ form.RowAction, opened profileState) (profileState, plan.Findings) {
			return profileState{Settings: *values, Live: opened.Live}, mistakes
		},
		Revise: e.revise,
		Page:   e.view,
	})
}

func (s *handlers) openProfile(c echo.Context, cluster *snapshot.Snapshot) (e profileEdit, err error) {
	e.isNew = c.QueryParam("profile") == ""
	e.name = cmp.Or(c.QueryParam("profile"), site.Posted(c, "name"))
	if e.isNew && c.Request().Method == http.MethodGet {
		suggestion := document.Ref{Kind: autoscaler.KindName, Name: cmp.Or(c.QueryParam("start"), "custom")}
		suggestion, err = s.FreeRef(c, suggestion)
		if err != nil {
			return e, err
		}
		e.name = suggestion.Name
	}
	latest, err := s.View(c).Document(document.Ref{Kind: autoscaler.KindName, Name: e.name})
	if err != nil {
		return e, err
	}
	// An old revision may be opened of a profile that has been deleted, and a form that was open then goes on to its conflict.
	if !e.isNew && latest.Spec == tree.Absent && c.QueryParam("from") == "" && c.Request().Method == http.MethodGet {
		return e, fault.New(fault.NotFound, "There is no profile named %s. Start one with New profile on the Autoscaler page.", e.name)
	}
	e.current = autoscaler.Spec{Target: editor.TargetOf(cluster.Cluster), Deployment: chosenDeployment(c, cluster)}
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
	holdings, err := s.View(c).Holdings(cluster.Cluster)
	e.keys, e.object = KeyStates(found, holdings.Ledgers), found.Ref
	return e, err
}

// prefill starts from the profile, an old revision of it, the live settings or a preset.
func (s *handlers) prefill(c echo.Context, e profileEdit) (autoscaler.Settings, error) {
	if c.QueryParam("from") != "" {
		old, err := editor.RevisionFrom(c, s.View(c), document.Ref{Kind: autoscaler.KindName, Name: e.name}, autoscaler.Decode)
		return old.Settings, err
	}
	start := c.QueryParam("start")
	preset := slices.IndexFunc(autoscaler.Presets, func(p autoscaler.Preset) bool { return p.Name == start })
	if preset < 0 && start != "live" {
		return e.current.Settings, nil
	}
	values := autoscaler.Settings{}
	for _, key := range e.keys {
		value := document.Scalar(key.Value)
		if preset >= 0 {
			value = autoscaler.Presets[preset].Settings[key.Name]
		}
		if value != "" && key.ReadOnly == "" {
			values[key.Name] = value
		}
	}
	return values, nil
}

func parseSettings(fields url.Values) (autoscaler.Settings, error) {
	values := autoscaler.Settings{}
	for _, key := range autoscaler.Keys {
		if value := strings.TrimSpace(fields.Get(key.Name)); value != "" {
			values[key.Name] = document.Scalar(value)
		}
	}
	return values, nil
}

func (e profileEdit) revise(a *planner.Amendment, t editor.Typed[autoscaler.Settings, profileState]) error {
	present := e.present()
	// The autoscaler may have got another value from someone who has not touched the profile.
	for _, key := range e.keys {
		ours, shown, now := t.Values[key.Name], t.Opened.Live[key.Name], present.Live[key.Name]
		untouched := t.Opened.Settings[key.Name] == present.Settings[key.Name]
		if untouched && ours != "" && ours != present.Settings[key.Name] && now != shown && now != ours {
			a.Conflicts = append(a.Conflicts, tree.Conflict{Path: []string{"settings", key.Name}, Base: tree.Of(shown), Ours: tree.Of(ours), Theirs: tree.Of(now)})
		}
	}
	revised := e.current
	revised.Settings = t.Merged.Settings
	a.To = tree.Of(revised)
	return nil
}

func (e profileEdit) view(values autoscaler.Settings, errs plan.Findings, _ string) views.FormPage {
	page := pages.ProfileForm{Title: "Edit profile " + e.name, New: e.isNew}
	if e.isNew {
		page.Title, page.Controls = "New autoscaler profile", []*views.Control{{Name: "name", Label: "Name", Value: e.name}}
	}
	controls := slices.Clone(page.Controls)
	for _, key := range e.keys {
		field, value := pages.ProfileField{KeyState: key, InProfile: e.current.Settings[key.Name] != ""}, string(values[key.Name])
		// One that is read-only keeps its input while the profile has it, so that it can be taken out.
		if key.ReadOnly == "" || value != "" {
			field.Control = &views.Control{Name: key.Name, Label: key.Label, Unit: string(key.Type), Help: key.Help, Value: value}
			if key.Type == autoscaler.Boolean {
				field.Control.Unit = ""
				field.Control.Options = []views.Option{{Label: "Not in this profile"}, {Value: "true", Label: "Yes"}, {Value: "false", Label: "No"}}
			}
			controls = append(controls, field.Control)
		}
		page.Keys = append(page.Keys, field)
	}
	for _, control := range controls {
		control.Errors = errs.About(control.Name)
	}
	views.FocusFirstError(controls...)
	return page
}
