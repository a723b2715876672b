package fleet

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/fleet"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/editor/form"
)

// settingsForm is a cluster's document as typed.
type settingsForm struct {
	DisplayName, Zones, Mode       string
	AKSResourceID, NodeGroupLabels string
	OnDemandDiscountPercent        string
	Labels, Taints                 []form.Pair
	Rules                          []string
	Git                            gitForm
}

type gitForm struct{ Repository, Provider, Branch, Path string }

func (f gitForm) controls() []*views.Control {
	return []*views.Control{
		{Name: "git.repository", Label: "Repository", Unit: "its web address", Value: f.Repository},
		{Name: "git.provider", Label: "Hosted by", Value: f.Provider, Options: []views.Option{
			{Label: "github.com or gitlab.com"}, {Value: string(snapshot.GitHub), Label: "GitHub"},
			{Value: string(snapshot.GitLab), Label: "GitLab"}, {Value: string(snapshot.Gitea), Label: "Gitea"},
		}},
		{Name: "git.branch", Label: "Branch", Value: f.Branch, Help: "The branch that the cluster syncs from. Empty means main."},
		{Name: "git.path", Label: "Folder", Value: f.Path, Help: "The folder with this cluster's manifests or overlay. Empty means the repository's root."},
	}
}

func (s *handlers) settings(c echo.Context, cluster *snapshot.Snapshot) error {
	ref := document.Ref{Kind: settings.KindName, Name: cluster.Cluster}
	latest, err := s.View(c).Document(ref)
	if err != nil {
		return err
	}
	current, err := settings.Decode(latest.Spec)
	if err != nil {
		return err
	}
	shown := fillSettings(current)
	present, _ := shown.spec()
	return editor.Serve(s.Editor, c, editor.Form[settingsForm, settings.Spec]{
		Title: "Review the settings of " + cluster.Title(), Ref: ref, Spec: latest.Spec, Present: present, Object: ref.String(),
		Fill:  func() (settingsForm, error) { return shown, nil },
		Parse: form.Parse[settingsForm],
		Read: func(f *settingsForm, action form.RowAction, _ settings.Spec) (settings.Spec, plan.Findings) {
			form.EditRows(action, "labels", &f.Labels, form.Pair{})
			form.EditRows(action, "taints", &f.Taints, form.Pair{})
			return f.spec()
		},
		Revise: func(a *planner.Amendment, t editor.Typed[settingsForm, settings.Spec]) error {
			a.To, _ = tree.Merge(tree.Of(present), tree.Of(t.Merged), cmp.Or(latest.Spec, "{}")) // What the form does not show stays.
			return nil
		},
		Page: func(f settingsForm, errs plan.Findings, grown string) views.FormPage {
			view, before := f.view(cluster.Title(), errs, grown), shown.view(cluster.Title(), nil, "")
			view.GitOpen, view.AutoscalerOpen = opens(view.Git, before.Git), opens(view.Autoscaler, before.Autoscaler)
			return view
		},
	})
}

// opens reports whether a folded section has an error or an edit.
func opens(controls, unedited []*views.Control) bool {
	section := views.FieldSet{Controls: controls}
	return section.Failed() || section.Differs(views.FieldSet{Controls: unedited})
}

type rule struct {
	views.Option
	on *bool
}

func rulesOf(s *snapshot.Settings) []rule {
	return []rule{
		{views.Option{Value: "requireApproval", Label: "A second editor approves each change"}, &s.RequireApproval},
		{views.Option{Value: "requireTicket", Label: "Each change has a ticket"}, &s.RequireTicket},
		{views.Option{Value: "editorsBreakGlass", Label: "Editors may break glass"}, &s.EditorsBreakGlass},
	}
}

func fillSettings(s settings.Spec) settingsForm {
	f := settingsForm{
		DisplayName: s.DisplayName, Zones: strings.Join(s.Zones, ", "), Mode: string(s.Mode), Labels: form.Pairs(s.Labels),
		AKSResourceID: s.AKSResourceID, NodeGroupLabels: strings.Join(s.NodeGroupLabels, ", "),
		Git: gitForm{s.Git.URL, string(s.Git.Provider), s.Git.Branch, s.Git.Path},
	}
	if s.OnDemandDiscount != 0 {
		f.OnDemandDiscountPercent = strconv.FormatFloat(s.OnDemandDiscount, 'f', -1, 64)
	}
	if s.Mode == snapshot.Apply {
		f.Mode = ""
	}
	for _, taint := range s.Taints {
		f.Taints = append(f.Taints, form.Pair{Key: taint.Key, Value: string(taint.Value)})
	}
	for _, r := range rulesOf(&s.Settings) {
		if *r.on {
			f.Rules = append(f.Rules, r.Value)
		}
	}
	return f
}

func (f settingsForm) spec() (s settings.Spec, mistakes plan.Findings) {
	s.AKSResourceID, s.NodeGroupLabels = f.AKSResourceID, form.Split(f.NodeGroupLabels)
	s.Settings = snapshot.Settings{DisplayName: f.DisplayName, Zones: form.Split(f.Zones), Mode: snapshot.Mode(f.Mode)}
	s.Git = snapshot.Repository{URL: f.Git.Repository, Provider: snapshot.GitProvider(f.Git.Provider), Branch: f.Git.Branch, Path: f.Git.Path}
	discount, ok := percentage(f.OnDemandDiscountPercent)
	if !ok {
		mistakes.Invalid("onDemandDiscountPercent", "%q is not a number. Write a percentage such as 15 or 12.5.", f.OnDemandDiscountPercent)
	}
	s.OnDemandDiscount = discount
	s.Labels = form.Entries(f.Labels, func(key string) { mistakes.Invalid("labels."+key, "The label %s is given twice. Keep one.", key) })
	for _, taint := range f.Taints {
		if taint != (form.Pair{}) {
			s.Taints = append(s.Taints, document.Taint{Key: taint.Key, Value: document.Scalar(taint.Value)})
		}
	}
	for _, r := range rulesOf(&s.Settings) {
		*r.on = slices.Contains(f.Rules, r.Value)
	}
	return s, mistakes
}

// percentage reads "12.5" or "12.5%". An empty one is 0.
func percentage(text string) (_ float64, ok bool) {
	value, err := strconv.ParseFloat(strings.TrimRight(cmp.Or(text, "0"), " %"), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, false
	}
	return value, true
}

func (f settingsForm) view(title string, errs plan.Findings, grown string) pages.SettingsForm {
	rules := &views.Control{Name: "rules", Label: "Rules", Type: "checkbox", Checked: f.Rules}
	for _, r := range rulesOf(&snapshot.Settings{}) {
		rules.Options = append(rules.Options, r.Option)
	}
	view := pages.SettingsForm{Cluster: title, Rules: rules, Git: f.Git.controls(), General: []*views.Control{
		{Name: "displayName", Label: "Display name", Value: f.DisplayName, Help: "Shown on pages. Documents and scripts still use the context's name."},
		{Name: "mode", Label: "Mode", Value: f.Mode, Help: "An observed cluster is left out of every assignment.", Options: []views.Option{
			{Label: "Apply: Berth writes changes"}, {Value: string(snapshot.Export), Label: "Export: changes go through Git"},
			{Value: string(snapshot.Observe), Label: "Observe: Berth only looks and plans"},
		}},
		{Name: "zones", Label: "Enabled zones", Unit: "with commas", Value: f.Zones, Help: "Where replicas may run. Empty means all zones of its nodes and pools."},
		{
			Name: "onDemandDiscountPercent", Label: "On-demand discount", Unit: "percent", Value: f.OnDemandDiscountPercent,
			Help: "Taken off the list price of every node that is not spot, in costs, forecasts and savings.",
		},
	}, Autoscaler: []*views.Control{
		{
			Name: "aksResourceId", Label: "AKS resource id", Value: f.AKSResourceID,
			Help: "As “az aks show --query id” prints it. With it, Berth edits the autoscaler's profile through Azure.",
		}, {
			Name: "nodeGroupLabels", Label: "Node group labels", Unit: "keys, with commas", Value: f.NodeGroupLabels,
			Help: "Nodes with one of these labels count as autoscaled. Those of EKS, eksctl, AKS, GKE, kops and Cluster API are detected already.",
		},
	}}
	all := slices.Concat(view.General, view.Git, view.Autoscaler)
	for _, control := range all {
		control.Errors = errs.About(control.Name)
	}
	list := func(l views.List, pairs []form.Pair) {
		for _, p := range pairs {
			l.Add(errs.About(l.Name+"."+p.Key), &views.Control{Name: "key", Label: "Key", Value: p.Key}, &views.Control{Name: "value", Label: "Value", Value: p.Value})
		}
		view.Lists = append(view.Lists, l)
	}
	list(views.List{Name: "labels", Title: "Labels", Noun: "label", Help: "Documents can select the cluster by these labels."}, f.Labels)
	list(views.List{Name: "taints", Title: "Taints", Noun: "taint", Help: "A document that selects by labels must tolerate these to apply here."}, f.Taints)
	views.FocusFirstError(append(all, form.Heads(view.Lists, grown)...)...)
	return view
}
