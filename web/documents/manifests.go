package documents

import (
	"cmp"
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/documents"
	"github.com/berth-dev/berth/web/site"
)

// planManifests is `berth plan -f` in the browser.
func (s *handlers) planManifests(c echo.Context) error {
	page := pages.ManifestsPage{
		Next: views.Control{Name: "manifests", Label: "Manifests", Help: "As written, or as kubectl get, helm template or kustomize build print them."},
		Base: views.Control{Name: "base", Label: "The same before the change", Unit: "optional", Help: "With these, the plan also shows what is deleted."},
	}
	if c.Request().Method == http.MethodGet {
		return s.Render(c, http.StatusOK, pages.Manifests(page))
	}
	read := func(control *views.Control) (bundle manifest.Bundle) {
		text, err := pastedOrUploaded(c, control.Name)
		control.Value = c.Request().PostForm.Get(control.Name)
		control.Errors = site.Messages(cmp.Or(err, bundle.AddUpload(c.Request().Context(), text, s.View(c).Kinds())))
		return bundle
	}
	next, base := read(&page.Next), read(&page.Base)
	switch {
	case len(page.Next.Errors)+len(page.Base.Errors) > 0:
	case next.Empty() && base.Empty() && len(next.Skipped) == 0:
		page.Next.Errors = []string{"Paste a manifest, or choose a file."}
	default:
		p, forecast, err := s.PlanAhead(c, change.Proposal{
			Put: next.Documents, Manifests: planner.Manifests{Next: next.Objects(), Base: base.AsBase(), Skipped: next.Skipped}, Cluster: s.ClusterName(c),
		}, views.Forecasts)
		page.Plan, page.Forecast = &p, forecast
		if err == nil {
			return s.Render(c, http.StatusOK, pages.Manifests(page))
		} else if fault.CodeOf(err) == fault.Internal {
			return err
		}
		page.Plan, page.Next.Errors = nil, site.Messages(err)
	}
	views.FocusFirstError(&page.Next, &page.Base)
	return s.Render(c, http.StatusUnprocessableEntity, pages.Manifests(page))
}
