package changes

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/web/site"
)

func proposalOf(r api.PlanRequest) (change.Proposal, error) {
	asks := slices.DeleteFunc([]bool{
		len(r.Documents)+len(r.Remove)+len(r.Manifests)+len(r.Base)+len(r.Skipped) > 0 || r.Revert != 0 || r.WhatIf.Given(),
		r.CatchUp, r.Resume != 0, r.Drift != nil, r.End != document.Ref{},
	}, func(asked bool) bool { return !asked })
	switch {
	case len(asks) == 0:
		return change.Proposal{}, fault.New(fault.Invalid,
			"The request asks for nothing. Give documents, manifests, whatIf, remove, revert, catchUp, resume, mend or end.")
	case len(asks) > 1:
		return change.Proposal{}, fault.New(fault.Invalid, "catchUp, resume, mend and end each stand alone. Send them one at a time.")
	case (r.CatchUp || r.Drift != nil) && r.Cluster == "", r.Resume != 0 && r.Cluster != "":
		return change.Proposal{}, fault.New(fault.Invalid, "catchUp and mend need a cluster, and resume takes none.")
	}
	return change.Proposal{
		Put: r.Documents, Remove: r.Remove, Revert: r.Revert, CatchUp: r.CatchUp, Resume: r.Resume, Drift: r.Drift, End: r.End, Cluster: r.Cluster, Skip: r.Skip,
		Manifests: planner.Manifests{Next: r.Manifests, Base: r.Base, Skipped: r.Skipped}, Export: r.Export, WhatIf: r.WhatIf,
	}, nil
}

func (s *handlers) apiPlan(c echo.Context) (plan.Plan, error) {
	request, err := site.DecodeBody[api.PlanRequest](c)
	proposal, proposalErr := proposalOf(request)
	err = cmp.Or(err, proposalErr)
	if err != nil {
		return plan.Plan{}, err
	}
	switch forecast := c.QueryParam("forecast"); forecast {
	case "", "true":
		proposal.Forecast = true
	case "false":
	default:
		return plan.Plan{}, fault.At("forecast", fault.New(fault.Invalid, "forecast is %q. Use true or false.", forecast))
	}
	switch as := c.QueryParam("as"); as {
	case "":
		return s.View(c).Plan(proposal)
	case string(auth.Viewer):
		return s.View(c).AsViewer().Plan(proposal)
	default:
		return plan.Plan{}, fault.At("as", fault.New(fault.Invalid, "as is %q. Use viewer, or leave it out.", as))
	}
}

func (s *handlers) apiApply(c echo.Context) error {
	request, err := site.DecodeBody[api.ApplyRequest](c)
	if err != nil {
		return err
	}
	proposal, err := proposalOf(request.PlanRequest)
	if err != nil {
		return err
	}
	var soak *time.Duration
	if request.Soak != "" {
		given, err := time.ParseDuration(request.Soak)
		if err != nil {
			return fault.At("soak", fault.New(fault.Invalid, "soak is %q. Write a length of time, such as 10m.", request.Soak))
		}
		soak = &given
	}
	made, p, err := s.View(c).Apply(proposal, change.ApplyOptions{
		Reason:         request.Reason,
		Fingerprint:    request.Fingerprint,
		AcknowledgeAll: request.AcknowledgeWarnings,
		Ticket:         request.Ticket,
		BreakGlass:     request.BreakGlass,
		Waves:          request.Waves,
		Soak:           soak,
		Typed:          request.Typed,
		Key:            c.Request().Header.Get(api.KeyHeader),
		Request:        fmt.Sprintf("%x", sha256.Sum256([]byte(tree.Of(request)))),
	})
	switch {
	case err != nil && p.Targets != nil && fault.CodeOf(err) != fault.Forbidden:
		status, refusal := s.Explain(c, err)
		refusal.Fields = fieldsOf(err, request, p)
		return c.JSON(status, api.Refusal{Error: refusal, Plan: &p})
	case err != nil:
		return err
	case made.ID == 0:
		return c.JSON(http.StatusOK, history.Unchanged(p))
	default:
		return c.JSON(http.StatusCreated, made)
	}
}

// fieldsOf says which parts of a request a refused plan is about.
func fieldsOf(err error, request api.ApplyRequest, p plan.Plan) (fields []fault.Field) {
	for path, refusal := range map[string]error{
		"reason": change.ErrReason, "ticket": change.ErrTicket, "typed": change.ErrUnconfirmed, "breakGlass": change.ErrFrozen,
		"acknowledgeWarnings": change.ErrUnacknowledged, "fingerprint": change.ErrStale,
	} {
		if errors.Is(err, refusal) {
			return []fault.Field{{Path: path, Message: err.Error()}}
		}
	}
	for _, finding := range p.Findings().Of(plan.Error) {
		if finding.Setting != "" && len(request.Documents) == 1 {
			fields = append(fields, fault.Field{Path: settingPath(request.Documents[0], finding.Setting), Message: finding.Message})
		}
	}
	return fields
}

func settingPath(d document.Document, setting string) string {
	if d.Spec.At("settings", setting) != tree.Absent {
		setting = "settings." + setting
	}
	return "documents[0].spec." + setting
}

func (s *handlers) apiSteer(act steering) func(echo.Context) (history.Change, error) {
	return func(c echo.Context) (history.Change, error) {
		found, err := s.changeOf(c)
		request, bodyErr := site.DecodeBody[api.SteerRequest](c)
		err = cmp.Or(err, bodyErr)
		if err != nil {
			return found, err
		}
		if err := act(s.View(c), found.ID, request.Reason); err != nil {
			return found, err
		}
		return s.changeOf(c)
	}
}

func (s *handlers) apiHistory(c echo.Context) (page api.History, err error) {
	before, err := site.WholeNumber("before", c.QueryParam("before"))
	limit, limitErr := site.LimitOf(c)
	filter, _, filterErr := s.filterOf(c)
	err = cmp.Or(err, limitErr, filterErr)
	if err == nil {
		page.Changes, page.Next, err = s.View(c).Search(filter, before, limit)
	}
	return page, err
}

func (s *handlers) apiObject(c echo.Context) (history.Version, error) {
	version, _, err := s.version(c)
	return version, err
}
