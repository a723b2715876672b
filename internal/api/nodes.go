package api

import (
	"time"

	"github.com/berth-dev/berth/internal/live/cost"
	"github.com/berth-dev/berth/internal/live/inventory"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/snapshot"
)

// NodeDetail is a node as it is, or the record of its removal.
type NodeDetail struct {
	// Node is left out once it has gone.
	Node   *inventory.Node   `json:"node,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	Taints []string          `json:"taints,omitempty"`
	// Idle is the part of the node's cost that no pod requests.
	Idle *cost.Amount `json:"idle,omitempty"`
	// Standing says why a node of a pool is still there.
	Standing Standing          `json:"standing,omitzero"`
	Expires  time.Time         `json:"expires,omitzero"`
	Events   []*snapshot.Event `json:"events,omitempty"`
	// Removals are those of nodes of this name.
	Removals []removal.Removal `json:"removals,omitempty"`
}
