// Package api holds the bodies of /api/v1, and a client for it.
package api

import (
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/planner/whatif"
)

// Prefix starts every path of the API.
const Prefix = "/api/v1"

// KeyHeader makes a repeated apply return the first one's change.
const KeyHeader = "Idempotency-Key"

// HeadHeader comes with an export, and has the number and the hash of history's last entry.
const HeadHeader = "Berth-History-Head"

// PlanRequest is the body of POST /plans.
type PlanRequest struct {
	Documents []document.Document `json:"documents,omitempty"`
	Remove    []document.Ref      `json:"remove,omitempty"`
	Revert    int64               `json:"revert,omitempty"`
	// CatchUp closes the pending differences of Cluster.
	CatchUp bool `json:"catchUp,omitempty"`
	// Drift deals with a document's drift in Cluster.
	Drift *planner.ResolveDrift `json:"mend,omitempty"`
	// End is a temporary document to end now.
	End document.Ref `json:"end,omitzero"`
	// Resume is a paused or halted change to go on with.
	Resume int64 `json:"resume,omitempty"`
	// Manifests are plain objects to compare with Cluster's; Base is the same before the change. They can only be planned.
	Manifests []manifest.Manifest `json:"manifests,omitempty"`
	Base      []manifest.Manifest `json:"base,omitempty"`
	// Skipped names what else their files had.
	Skipped []string `json:"skipped,omitempty"`
	// WhatIf is supposed beside the rest, in Cluster. It can only be planned.
	WhatIf whatif.Scenario `json:"whatIf,omitzero"`
	// Export hands the change over, and writes nothing.
	Export bool `json:"export,omitempty"`
	// Cluster, if set, is the only one to touch, and the one for documents that name none.
	Cluster string   `json:"cluster,omitempty"`
	Skip    []string `json:"skip,omitempty"`
}

// ApplyRequest is the body of POST /changes.
type ApplyRequest struct {
	PlanRequest
	Reason              string `json:"reason"`
	AcknowledgeWarnings bool   `json:"acknowledgeWarnings,omitempty"`
	Ticket              string `json:"ticket,omitempty"`
	// BreakGlass is the reason to go past an approval or a freeze.
	BreakGlass string `json:"breakGlass,omitempty"`
	// Waves order the clusters; those left out go last. Soak is how long each must stay settled: 10m. A resumed change keeps its own.
	Waves [][]string `json:"waves,omitempty"`
	Soak  string     `json:"soak,omitempty"`
	// Typed are the phrases of the errors to pass.
	Typed []string `json:"typed,omitempty"`
	// Fingerprint, if set, refuses any plan but the one that it came from.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// SteerRequest is the body of POST /changes/ID/pause and its like.
type SteerRequest struct {
	Reason string `json:"reason,omitempty"`
}

// Refusal is the body of every error.
type Refusal struct {
	Error fault.Error `json:"error"`
	// Plan is there when a plan is why.
	Plan *plan.Plan `json:"plan,omitempty"`
}

// History is a page of GET /changes.
type History struct {
	Changes []history.Change `json:"changes"`
	// Next is the `before` of the following page.
	Next int64 `json:"next,omitempty"`
}
