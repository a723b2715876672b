package web

import (
	"cmp"
	"net/http"
	"slices"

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
	profileviews "github.com/berth-dev/berth/views/profiles"
)

func (s *profilesArea) autoscaler(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	page, err := s.autoscalerPage(c, cluster, brisk)
	if err != nil {
		return err
	}
	return s.render(c, http.StatusOK, profileviews.Autoscaler(page))
}

func (s *profilesArea) autoscalerPage(c echo.Context, cluster *snapshot.Snapshot, wait patience) (profileviews.AutoscalerPage, error) {
	page, now := profileviews.AutoscalerPage{Cluster: cluster}, s.Now()
	target, err := autoscaler.Find(cluster, chosenDeployment(c, cluster))
	if err != nil {
		page.Missing = err.Error()
	} else if target.Body == tree.Absent {
		page.Missing = "Berth has not read " + target.Ref.String() + " from Azure yet"
	}
	if page.Missing != "" {
		return page, nil
	}
	holdings, err := s.view(c).Holdings(cluster.Cluster)
	if err != nil {
		return profileviews.AutoscalerPage{}, err
	}
	page.Target, page.Status, page.Findings = target, target.Status(cluster, now), target.Check(cluster, now)
	page.Settings = keyStates(target, holdings.Ledgers)
	// By its settings, so that verdicts never stand beside other settings than their own.
	key := [2]string{cluster.Cluster, string(plan.Content(target.Body))}
	if verdicts, ok := latest(&s.scaleDowns, cluster, key, wait, func() plan.ScaleDown { return target.ScaleDown(cluster, now) }); ok {
		page.ScaleDown, page.Findings = &verdicts, append(page.Findings, verdicts.Notes()...)
	}
	if len(page.Status.Groups) == 0 {
		page.Groups = target.NodeGroups(cluster)
	}
	page.Simulated = slices.ContainsFunc(target.Pods(cluster), func(p *snapshot.Pod) bool { return autoscaler.Simulated(cluster, p) })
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

func keyStates(target autoscaler.Target, ledgers map[plan.ObjectRef]plan.Ledger) []profileviews.KeyState {
	states := make([]profileviews.KeyState, len(autoscaler.Keys))
	for i, key := range autoscaler.Keys {
		state := profileviews.KeyState{Key: key, Default: target.Default(key), ReadOnly: target.ReadOnly(key)}
		state.Value, state.Given = target.Effective(key)
		state.Profile, state.Overwritten = target.Origin(key, ledgers)
		states[i] = state
	}
	return states
}

func (s *profilesArea) apiAutoscaler(c echo.Context) (api.Autoscaler, error) {
	cluster, err := s.liveCluster(c)
	if err != nil {
		return api.Autoscaler{}, err
	}
	page, err := s.autoscalerPage(c, cluster, patient)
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
