package api

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/pending"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/savings"
)

// Client talks to a Berth server.
type Client struct {
	URL, Token string
	HTTP       *http.Client

	key string
}

// RefusedError is a Refusal as an error.
type RefusedError struct{ Refusal }

func (e *RefusedError) Error() string { return e.Refusal.Error.Message }

// PlanOptions are the parameters of POST /plans.
type PlanOptions struct {
	// AsViewer leaves only what a viewer may see, whoever has the token.
	AsViewer bool
	Forecast bool
}

// Plan returns a plan without its forecast, also one that has errors.
func (c Client) Plan(ctx context.Context, request PlanRequest) (plan.Plan, error) {
	return c.PlanWith(ctx, request, PlanOptions{})
}

// PlanWith is Plan with options.
func (c Client) PlanWith(ctx context.Context, request PlanRequest, options PlanOptions) (plan.Plan, error) {
	path := fmt.Sprintf("/plans?forecast=%t", options.Forecast)
	if !options.AsViewer {
		return call[plan.Plan](ctx, c, http.MethodPost, path, tree.Of(request))
	}
	p, err := call[plan.Plan](ctx, c, http.MethodPost, path+"&as=viewer", tree.Of(request))
	return p.Concealed(), err // An older server ignores the parameter.
}

// Apply returns the change. Its id is 0 if there was nothing to do.
func (c Client) Apply(ctx context.Context, request ApplyRequest) (history.Change, error) {
	return c.ApplyOnce(ctx, request, "")
}

// ApplyOnce is Apply with a KeyHeader.
func (c Client) ApplyOnce(ctx context.Context, request ApplyRequest, key string) (history.Change, error) {
	c.key = key
	return call[history.Change](ctx, c, http.MethodPost, "/changes", tree.Of(request))
}

// Change returns one change.
func (c Client) Change(ctx context.Context, id int64) (history.Change, error) {
	return call[history.Change](ctx, c, http.MethodGet, fmt.Sprintf("/changes/%d", id), tree.Absent)
}

// Steer pauses a change, or does what else verb names.
func (c Client) Steer(ctx context.Context, id int64, verb, reason string) (history.Change, error) {
	return call[history.Change](ctx, c, http.MethodPost, fmt.Sprintf("/changes/%d/%s", id, verb), tree.Of(SteerRequest{Reason: reason}))
}

// Clusters lists the clusters and their pools.
func (c Client) Clusters(ctx context.Context) ([]Cluster, error) {
	return call[[]Cluster](ctx, c, http.MethodGet, "/clusters", tree.Absent)
}

// Pending explains a page of the Pending pods, with the filters of GET /pending.
func (c Client) Pending(ctx context.Context, query url.Values) (pending.Report, error) {
	return call[pending.Report](ctx, c, http.MethodGet, "/pending?"+query.Encode(), tree.Absent)
}

// Nodes lists a page of the nodes, with the filters of GET /nodes.
func (c Client) Nodes(ctx context.Context, query url.Values) (inventory.List[inventory.Node], error) {
	return call[inventory.List[inventory.Node]](ctx, c, http.MethodGet, "/nodes?"+query.Encode(), tree.Absent)
}

// Savings waits until the server has looked for those of a cluster.
func (c Client) Savings(ctx context.Context, cluster string) (savings.Report, error) {
	return call[savings.Report](ctx, c, http.MethodGet, "/savings?cluster="+url.QueryEscape(cluster), tree.Absent)
}

// Search returns every change that the filters of GET /changes select, newest first.
func (c Client) Search(ctx context.Context, filter url.Values) ([]history.Change, error) {
	all := []history.Change{}
	for before := int64(0); ; {
		page, err := call[History](ctx, c, http.MethodGet, fmt.Sprintf("/changes?before=%d&%s", before, filter.Encode()), tree.Absent)
		all, before = append(all, page.Changes...), page.Next
		if err != nil || before == 0 {
			return all, err
		}
	}
}

func call[T any](ctx context.Context, c Client, method, path string, body tree.Value) (reply T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimRight(c.URL, "/")+Prefix+path, strings.NewReader(string(body)))
	if err != nil {
		return reply, fmt.Errorf("%q is not a URL: %w", c.URL, err)
	}
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", "application/json")
	if c.key != "" {
		request.Header.Set(KeyHeader, c.key)
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return reply, fmt.Errorf("no answer from Berth: %w", err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, fmt.Errorf("read Berth's answer: %w", err)
	}
	var refused RefusedError
	switch {
	case response.StatusCode < 300 && json.Unmarshal(content, &reply) == nil:
		return reply, nil
	case json.Unmarshal(content, &refused.Refusal) == nil && refused.Refusal.Error.Code != "":
		return reply, &refused
	default:
		return reply, fmt.Errorf("%s answered %s, and not as Berth does; check the URL: %.100q",
			c.URL, response.Status, bytes.TrimSpace(content))
	}
}
