package api

import (
	"time"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/runtimeclass"
	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Page is part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	// Next is the `after` of the following page.
	Next string `json:"next,omitempty"`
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

	Settings    snapshot.Settings    `json:"settings"`
	Differences []planner.Difference `json:"differences,omitempty"`
	Drifts      []planner.Drift      `json:"drifts,omitempty"`
}

// Pool is a pool of a Cluster.
type Pool struct {
	Name    string         `json:"name"`
	Owner   gitops.Owner   `json:"owner,omitzero"`
	Nodes   int            `json:"nodes"`
	Pods    int            `json:"pods"`
	Spot    int            `json:"spot"`
	Drifted int            `json:"drifted"`
	Zones   map[string]int `json:"zones,omitempty"`
}

// PoolDetail is one pool in full.
type PoolDetail struct {
	Pool
	// Spec is the NodePool's, as the cluster has it.
	Spec     tree.Value    `json:"spec"`
	Settings []Setting     `json:"settings,omitempty"`
	Findings plan.Findings `json:"findings,omitempty"`
	Cost     cost.Sum      `json:"cost"`
}

// Setting is an effective value, and where it comes from.
type Setting struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Document is the one that sets it, if any does.
	Document document.Ref `json:"document,omitzero"`
	// Overwritten is set if something outside Berth has changed it since.
	Overwritten bool   `json:"overwritten,omitempty"`
	Default     string `json:"default,omitempty"`
	// ReadOnly says why no document can set it.
	ReadOnly string `json:"readOnly,omitempty"`
}

// Standing says why a node of a pool is still there.
type Standing struct {
	Node  string    `json:"node"`
	Phase string    `json:"phase"`
	Why   string    `json:"why"`
	Until time.Time `json:"until,omitzero"`
	// Drifted is Karpenter's reason, if it has marked the node.
	Drifted string `json:"drifted,omitempty"`
}

// Autoscaler is a cluster's cluster-autoscaler as it runs.
type Autoscaler struct {
	Object    string         `json:"object"`
	Owner     gitops.Owner   `json:"owner,omitzero"`
	Version   string         `json:"version"`
	Settings  []Setting      `json:"settings"`
	Findings  plan.Findings  `json:"findings,omitempty"`
	ScaleDown plan.ScaleDown `json:"scaleDown"`
	// NoStatus says why Groups are not the autoscaler's own word.
	NoStatus string      `json:"noStatus,omitempty"`
	Groups   []NodeGroup `json:"groups,omitempty"`
}

// NodeGroup is one that the autoscaler scales. Its bounds are -1 where they are not known.
type NodeGroup struct {
	Name   string `json:"name"`
	Min    int    `json:"min"`
	Size   int    `json:"size"`
	Max    int    `json:"max"`
	Health string `json:"health,omitempty"`
}

// Tally counts the pods of something that can be placed by zone.
type Tally struct {
	Subject plan.Subject   `json:"subject"`
	Zones   map[string]int `json:"zones"`
	Pending int            `json:"pending"`
}

// Layout is where one subject's replicas and volumes are.
type Layout struct {
	plan.Layout
	Owner    gitops.Owner  `json:"owner,omitzero"`
	Findings plan.Findings `json:"findings,omitempty"`
}

// RuntimeClass is a class, where it leads and who uses it.
type RuntimeClass struct {
	Name string `json:"name"`
	runtimeclass.Class
	// Missing is set for one that workloads name, and the cluster lacks.
	Missing bool         `json:"missing,omitempty"`
	Owner   gitops.Owner `json:"owner,omitzero"`
	Nodes   int          `json:"nodes"`
	Pools   []string     `json:"pools,omitempty"`
	// MaybePools are those of which only the cloud can tell.
	MaybePools []string `json:"maybePools,omitempty"`
	Users      []string `json:"users,omitempty"`
}

// Inbox is all that waits for a person.
type Inbox struct {
	// Changes wait for approval, a wave, an arrival from Git, or a review of broken glass.
	Changes     []history.Change   `json:"changes,omitempty"`
	Temporaries []change.Temporary `json:"temporaries,omitempty"`
	Drifts      []planner.Drift    `json:"drifts,omitempty"`
}
