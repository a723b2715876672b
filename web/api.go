package web

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/tree"
)

func decodeBody[T any](c echo.Context) (body T, err error) {
	content, err := io.ReadAll(c.Request().Body)
	if err != nil {
		return body, fault.New(fault.Invalid, "The body could not be read; it may be at most %d MB.", document.MaxBytes>>20)
	}
	value, err := tree.Parse(content)
	if err != nil {
		return body, fault.New(fault.Invalid, "The body is not JSON: %v.", err)
	}
	return document.Decode[T](value, "")
}

func proposalOf(r api.PlanRequest) (change.Proposal, error) {
	asks := slices.DeleteFunc([]bool{
		len(r.Documents)+len(r.Remove)+len(r.Manifests)+len(r.Base)+len(r.Skipped) > 0 || r.Revert != 0,
		r.CatchUp, r.Resume != 0, r.Mend != nil, r.End != document.Ref{},
	}, func(asked bool) bool { return !asked })
	switch {
	case len(asks) == 0:
		return change.Proposal{}, fault.New(fault.Invalid, "The request asks for nothing. Give documents, manifests, remove, revert, catchUp, resume, mend or end.")
	case len(asks) > 1:
		return change.Proposal{}, fault.New(fault.Invalid, "catchUp, resume, mend and end each stand alone. Send them one at a time.")
	case (r.CatchUp || r.Mend != nil) && r.Cluster == "", r.Resume != 0 && r.Cluster != "":
		return change.Proposal{}, fault.New(fault.Invalid, "catchUp and mend need a cluster, and resume takes none.")
	}
	return change.Proposal{
		Put: r.Documents, Remove: r.Remove, Revert: r.Revert, CatchUp: r.CatchUp, Resume: r.Resume, Mend: r.Mend, End: r.End, Cluster: r.Cluster, Skip: r.Skip,
		Manifests: change.Manifests{Next: r.Manifests, Base: r.Base, Skipped: r.Skipped}, Export: r.Export,
	}, nil
}

func (s *server) apiPlan(c echo.Context) error {
	request, err := decodeBody[api.PlanRequest](c)
	if err != nil {
		return err
	}
	proposal, err := proposalOf(request)
	if err != nil {
		return err
	}
	p, err := s.view(c).Plan(c.Request().Context(), s.Changes.Tidied(proposal))
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, p)
}

func (s *server) apiApply(c echo.Context) error {
	request, err := decodeBody[api.ApplyRequest](c)
	if err != nil {
		return err
	}
	proposal, err := proposalOf(request.PlanRequest)
	if err != nil {
		return err
	}
	soak, err := time.ParseDuration(cmp.Or(request.Soak, "0s"))
	if err != nil {
		return fault.New(fault.Invalid, "soak is %q. Write a length of time, such as 10m.", request.Soak)
	}
	made, p, err := s.Changes.Apply(c.Request().Context(), visitorOf(c).actor, s.Changes.Tidied(proposal), change.Consent{
		Reason:         request.Reason,
		Fingerprint:    request.Fingerprint,
		AcknowledgeAll: request.AcknowledgeWarnings,
		Ticket:         request.Ticket,
		BreakGlass:     request.BreakGlass,
		Waves:          request.Waves,
		Soak:           soak,
		Typed:          request.Typed,
		Key:            c.Request().Header.Get(api.KeyHeader),
	})
	switch {
	case err != nil && p.Targets != nil && fault.CodeOf(err) != fault.Forbidden:
		status, refusal := s.explain(c, err)
		return c.JSON(status, api.Refusal{Error: refusal, Plan: &p})
	case err != nil:
		return err
	case made.ID == 0:
		return c.JSON(http.StatusOK, change.Unchanged(p))
	default:
		return c.JSON(http.StatusCreated, made)
	}
}

func (s *server) apiChange(c echo.Context) error {
	found, err := s.changeOf(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, found)
}

func (s *server) apiSteer(act steering) echo.HandlerFunc {
	return func(c echo.Context) error {
		found, err := s.changeOf(c)
		if err != nil {
			return err
		}
		request, err := decodeBody[api.SteerRequest](c)
		if err != nil {
			return err
		}
		if err := act(s.Changes, c.Request().Context(), visitorOf(c).actor, found.ID, request.Reason); err != nil {
			return err
		}
		return s.apiChange(c)
	}
}

func (s *server) apiHistory(c echo.Context) error {
	const most = 200
	before, err := wholeNumber("before", c.QueryParam("before"))
	if err != nil {
		return err
	}
	limit, err := wholeNumber("limit", c.QueryParam("limit"))
	if err != nil {
		return err
	}
	filter, _, err := s.filterOf(c)
	if err != nil {
		return err
	}
	var page api.History
	if page.Changes, page.Next, err = s.view(c).Search(c.Request().Context(), filter, before, int(min(cmp.Or(limit, most), most))); err != nil {
		return err
	}
	return c.JSON(http.StatusOK, page)
}

func (s *server) apiObject(c echo.Context) error {
	version, _, err := s.version(c)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, version)
}

func (s *server) apiClusters(c echo.Context) error {
	var clusters []api.Cluster
	for _, cluster := range s.Changes.Snapshots() {
		differences, err := s.Changes.Pending(c.Request().Context(), cluster)
		if err != nil {
			return err
		}
		drifts, err := s.Changes.Drifts(c.Request().Context(), cluster.Cluster)
		if err != nil {
			return err
		}
		health := cluster.Health
		entry := api.Cluster{
			Settings: cluster.Settings, Differences: differences, Drifts: drifts,
			Name: cluster.Cluster, State: health.State, AsOf: health.Since, Problem: cmp.Or(health.Problem, health.NoKarpenter),
			Nodes: cluster.Total.Nodes, Pods: cluster.Total.Pods, Pending: len(cluster.Pending), Pools: []api.Pool{},
		}
		for _, pool := range cluster.PoolNames() {
			t := cluster.TotalsOf(pool)
			entry.Pools = append(entry.Pools, api.Pool{Name: pool, Nodes: t.Nodes, Pods: t.Pods, Spot: t.Spot, Drifted: t.Drifted, Zones: t.Zones})
		}
		clusters = append(clusters, entry)
	}
	return c.JSON(http.StatusOK, clusters)
}

func (s *server) apiDocuments(c echo.Context) error {
	cluster, err := s.cluster(c)
	if err != nil {
		return err
	}
	holdings, err := s.view(c).Holdings(c.Request().Context(), cluster.Cluster)
	if err != nil {
		return err
	}
	documents := []document.Document{}
	for _, revision := range holdings.Documents {
		documents = append(documents, document.New(revision.Ref, revision.Spec))
	}
	return c.JSON(http.StatusOK, documents)
}
