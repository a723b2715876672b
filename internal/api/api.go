// Package api holds the bodies of /api/v1, and a client for it.
package api

import (
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Prefix starts every path of the API.
const Prefix = "/api/v1"

// KeyHeader makes a repeated apply return the first one's change.
const KeyHeader = "Idempotency-Key"

// PlanRequest is the body of POST /plans.
type PlanRequest struct {
	Documents []document.Document `json:"documents,omitempty"`
	Remove    []document.Ref      `json:"remove,omitempty"`
	Revert    int64               `json:"revert,omitempty"`
	// Cluster is for documents that name none.
	Cluster string `json:"cluster,omitempty"`
}

// ApplyRequest is the body of POST /changes.
type ApplyRequest struct {
	PlanRequest
	Reason              string `json:"reason"`
	AcknowledgeWarnings bool   `json:"acknowledgeWarnings,omitempty"`
	// Typed are the phrases of the errors to pass.
	Typed []string `json:"typed,omitempty"`
	// Fingerprint, if set, refuses any plan but the one that it came from.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Refusal is the body of every error.
type Refusal struct {
	Error fault.Error `json:"error"`
	// Plan is there when a plan is why.
	Plan *plan.Plan `json:"plan,omitempty"`
}

// History is a page of GET /changes.
type History struct {
	Changes []change.Change `json:"changes"`
	// Next is the `before` of the following page.
	Next int64 `json:"next,omitempty"`
}

// Cluster is an entry of GET /clusters.
type Cluster struct {
	Name    string         `json:"name"`
	State   snapshot.State `json:"state"`
	AsOf    time.Time      `json:"asOf,omitzero"`
	Problem string         `json:"problem,omitempty"`
	Nodes   int            `json:"nodes"`
	Pods    int            `json:"pods"`
	Pending int            `json:"pending"`
	Pools   []Pool         `json:"pools"`
}

// Pool is a pool of a Cluster.
type Pool struct {
	Name    string         `json:"name"`
	Nodes   int            `json:"nodes"`
	Pods    int            `json:"pods"`
	Spot    int            `json:"spot"`
	Drifted int            `json:"drifted"`
	Zones   map[string]int `json:"zones,omitempty"`
}
