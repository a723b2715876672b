package documents

import (
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/kind/importer"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
	"github.com/berth-dev/berth/views"
	pages "github.com/berth-dev/berth/views/documents"
	"github.com/berth-dev/berth/web/editor"
	"github.com/berth-dev/berth/web/site"
)

func (s *handlers) importPage(c echo.Context, cluster *snapshot.Snapshot) error {
	page := pages.ImportPage{Options: importer.Options{
		Name: site.Posted(c, "name"), Namespace: site.Posted(c, "namespace"), Database: site.Posted(c, "database"), Component: site.Posted(c, "component"),
	}}
	if c.Request().Method == http.MethodGet {
		return s.Render(c, http.StatusOK, pages.Import(page))
	}
	err := s.convert(c, cluster.Cluster, &page)
	if err == nil && editor.Reviewing(site.Posted(c, "do")) {
		err = s.reviewImport(c, page)
	} else if err == nil {
		return s.Render(c, http.StatusOK, pages.Import(page))
	}
	// These are about the input, which an error page would lose.
	if code := fault.CodeOf(err); code != fault.Invalid && code != fault.NotFound {
		return err
	}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		page.Errors = append(page.Errors, words.Sentence(line))
	}
	return s.Render(c, http.StatusUnprocessableEntity, pages.Import(page))
}

func (s *handlers) convert(c echo.Context, cluster string, page *pages.ImportPage) error {
	text, err := pastedOrUploaded(c, "input")
	page.Text = c.Request().PostForm.Get("input")
	if err != nil {
		return err
	}
	if strings.TrimSpace(page.Text) == "" {
		return fault.New(fault.Invalid, "Paste at least one file's text, or choose a file.")
	}
	result, err := importer.ConvertUpload(c.Request().Context(), page.Options, text)
	if err != nil {
		return err
	}
	for i, d := range result.Documents {
		if !importer.Unaimed(d) {
			continue
		}
		result.Documents[i], err = s.View(c).Aimed(d, cluster)
		if err != nil {
			return err
		}
	}
	page.Result = &result
	return nil
}

func (s *handlers) reviewImport(c echo.Context, page pages.ImportPage) error {
	if err := site.VisitorOf(c).Actor.MustEdit(); err != nil {
		return err
	}
	if len(page.Result.Documents) == 0 {
		return fault.New(fault.Invalid, "There is no document to review. Add what the assignment is for, after a line with ---.")
	}
	r := editor.Review{Title: "Review the import", Proposal: change.Proposal{Put: page.Result.Documents}}
	r.Notes.List(page.Result.Remarks(), plan.Info, "converted", "Berth converted the input into documents.")
	r.Redisplay = func(status int, p plan.Plan) error {
		errs := p.Findings().Unpassed(p.Findings().Phrases())
		for i, f := range errs { // Here the person has the documents' text.
			errs[i].Message = strings.TrimSpace(f.Message + " " + f.DocumentAdvice)
		}
		page.Errors = views.Headlines(errs, views.SettingOf)
		return s.RenderStep(c, status, pages.Import(page))
	}
	return s.Review(c, r)
}

func apiImport(c echo.Context) (importer.Result, error) {
	request, err := site.DecodeBody[api.ImportRequest](c)
	if err != nil {
		return importer.Result{}, err
	}
	return importer.ConvertUpload(c.Request().Context(), request.Options, []byte(request.Text))
}
