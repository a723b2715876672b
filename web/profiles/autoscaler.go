package profiles

import (
	"cmp"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	pages "github.com/berth-dev/berth/views/profiles"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) autoscaler(c echo.Context, cluster *snapshot.Snapshot) (pages.AutoscalerPage, error) {
	return s.autoscalerPage(c, cluster, site.Brisk)
}

func (s *handlers) autoscalerPage(c echo.Context, cluster *snapshot.Snapshot, wait site.Patience) (pages.AutoscalerPage, error) {
	page, now := pages.AutoscalerPage{Cluster: cluster}, s.Now()
	target, err := autoscaler.Find(cluster, chosenDeployment(c, cluster))
	if err != nil {
		page.Missing = err.Error()
	} else if target.Body == tree.Absent {
		page.Missing = "Berth has not read " + target.Ref.String() + " from Azure yet"
	}
	if page.Missing != "" {
		return page, nil
	}
	holdings, err := s.View(c).Holdings(cluster.Cluster)
	if err != nil {
		return pages.AutoscalerPage{}, err
	}
	page.Target, page.Status, page.Findings = target, target.Status(cluster, now), target.Check(cluster, now)
	page.Settings = KeyStates(target, holdings.Ledgers)
	// By its settings, so that verdicts never stand beside other settings than their own.
	key := [2]string{cluster.Cluster, string(plan.Content(target.Body))}
	if verdicts, ok := site.Latest(&s.scaleDowns, cluster, key, wait, func() plan.ScaleDown { return target.ScaleDown(cluster, now) }); ok {
		page.ScaleDown, page.Findings = &verdicts, append(page.Findings, verdicts.Notes()...)
	}
	if len(page.Status.Groups) == 0 {
		page.Groups = target.NodeGroups(cluster)
	}
	page.Simulated = target.Simulated(cluster)
	page.Profiles = holdings.OfKind(autoscaler.KindName)
	return page, nil
}

// chosenDeployment is empty unless several run the autoscaler.
func chosenDeployment(c echo.Context, cluster *snapshot.Snapshot) string {
	if len(cluster.Autoscalers) < 2 {
		return ""
	}
	return cmp.Or(c.QueryParam("deployment"), cluster.Autoscalers[0].Key())
}

func KeyStates(target autoscaler.Target, ledgers map[plan.ObjectRef]plan.Ledger) []pages.KeyState {
	states := make([]pages.KeyState, len(autoscaler.Keys))
	for i, key := range autoscaler.Keys {
		state := pages.KeyState{Key: key, Default: target.Default(key), ReadOnly: target.ReadOnly(key)}
		state.Value, state.Given = target.Effective(key)
		state.Profile, state.Overwritten = target.Origin(key, ledgers)
		states[i] = state
	}
	return states
}

func (s *handlers) apiAutoscaler(c echo.Context, cluster *snapshot.Snapshot) (api.Autoscaler, error) {
	page, err := s.autoscalerPage(c, cluster, site.Patient)
	if err != nil || page.Missing != "" {
		return api.Autoscaler{}, cmp.Or(err, fault.New(fault.NotFound, "%s", words.Sentence(page.Missing)))
	}
	a := api.Autoscaler{
		Object: page.Target.Ref.String(), Owner: gitops.OwnerOfBody(page.Target.Body), Version: page.Target.Version.String(),
		Findings: page.Findings, ScaleDown: *page.ScaleDown, NoStatus: page.Status.Unknown,
	}
	for _, key := range page.Settings {
		setting := api.Setting{Name: key.Name, Value: key.Value, Default: key.Default, Overwritten: key.Overwritten, ReadOnly: key.ReadOnly}
		if key.Profile != "" {
			setting.Document = document.Ref{Kind: autoscaler.KindName, Name: key.Profile}
		}
		a.Settings = append(a.Settings, setting)
	}
	for _, g := range page.Status.Groups {
		a.Groups = append(a.Groups, api.NodeGroup{Name: g.Name, Min: g.Min, Size: g.Target, Max: g.Max, Health: g.Health})
	}
	for _, g := range page.Groups {
		a.Groups = append(a.Groups, api.NodeGroup{Name: g.Name, Min: g.Min, Size: g.Size, Max: g.Max})
	}
	return a, nil
}
