package whatif

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/planner/whatif"
	"github.com/berth-dev/berth/internal/snapshot"
	pages "github.com/berth-dev/berth/views/whatif"
)

// page answers the scenario in its address. The form leads to such an address, unless its edit cannot be in one.
func (s *handlers) page(c echo.Context, cluster *snapshot.Snapshot) error {
	posted := c.Request().Method == http.MethodPost
	scenario, edit := whatif.ParseQuery(c.QueryParams()), c.QueryParam(whatif.EditParam)
	if posted {
		scenario, edit = scenarioIn(c.Request().PostForm), c.Request().PostForm.Get(whatif.EditParam)
	}
	page := pages.Page{Cluster: cluster, Form: formFor(cluster, scenario, edit)}
	if !cluster.Health.Loaded() || !posted && !scenario.Given() {
		return s.Render(c, http.StatusOK, pages.WhatIf(page))
	}

	bundle, err := s.check(c, cluster, scenario, edit)
	if err != nil {
		showMistake(&page.Form, err)
		return s.Render(c, http.StatusUnprocessableEntity, pages.WhatIf(page))
	}
	query := scenario.Query()
	if text := whatif.EditInAddress(bundle.Documents); text != "" {
		query.Set(whatif.EditParam, text)
	}
	page.Unlisted = len(bundle.Objects()) > 0 || len(bundle.Documents) > 0 && !query.Has(whatif.EditParam)
	if posted && !page.Unlisted {
		query.Set("cluster", cluster.Cluster)
		return c.Redirect(http.StatusSeeOther, "/what-if?"+query.Encode())
	}

	view, proposal := s.View(c), change.Proposal{
		WhatIf: scenario, Cluster: cluster.Cluster, Forecast: true,
		Put: bundle.Documents, Manifests: planner.Manifests{Next: bundle.Objects(), Skipped: bundle.Skipped},
	}
	page.Answer = s.Simulating(c, "The answer", func(ctx context.Context, progress func(float64)) (templ.Component, error) {
		proposal.Progress = progress
		p, err := view.Lasting(ctx).Plan(proposal)
		return pages.Answer(p), err
	})
	return s.Render(c, http.StatusOK, pages.WhatIf(page))
}

// check finds what mistakes it can at once. An edit may bring the workload or the pool that a scenario names, so with one those come with the answer.
func (s *handlers) check(c echo.Context, cluster *snapshot.Snapshot, scenario whatif.Scenario, edit string) (bundle manifest.Bundle, err error) {
	if !scenario.Given() {
		return bundle, fault.New(fault.Invalid, "Choose at least one event. To preview an edit by itself, use Preview manifests.")
	}
	if err := scenario.CheckSize(); err != nil {
		return bundle, err
	}
	if strings.TrimSpace(edit) == "" {
		_, err = whatif.Suppose(cluster, cluster, scenario, nil)
		return bundle, err
	}
	if len(c.QueryParam(whatif.EditParam)) > whatif.MaxEditInAddress {
		err = errors.New("the edit is too long for an address; send the form")
	} else {
		err = bundle.AddUpload(c.Request().Context(), []byte(edit), s.View(c).Kinds())
	}
	if err != nil {
		return bundle, fault.InFields(fault.Field{Path: whatif.EditParam, Message: err.Error()})
	}
	return bundle, nil
}

// scenarioIn reads the form, which has each scaled workload and its amount in two inputs.
func scenarioIn(form url.Values) whatif.Scenario {
	amounts := form[amountInput]
	for i, name := range form[workloadInput] {
		if strings.TrimSpace(name) != "" && i < len(amounts) {
			form.Add(whatif.ScaleParam, strings.TrimSpace(name)+"="+strings.TrimSpace(amounts[i]))
		}
	}
	return whatif.ParseQuery(form)
}
