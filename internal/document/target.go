package document

import (
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
)

// Target is the part of every spec that says where the document applies, by Clusters or Assignment, and for how long.
type Target struct {
	Clusters   []string    `json:"clusters,omitempty"`
	Assignment *Assignment `json:"assignment,omitempty"`
	// Expires makes the document temporary. It is a time as RFC 3339 writes it.
	Expires string `json:"expires,omitempty"`
}

// End is Expires as a time. It is zero if there is none, or it cannot be read.
func (t Target) End() time.Time {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02 15:04Z07:00", "2006-01-02 15:04:05Z07:00"} {
		if end, err := time.Parse(layout, t.Expires); err == nil {
			return end
		}
	}
	return time.Time{}
}

// Lasting is the target without its end.
func (t Target) Lasting() Target { return Target{Clusters: t.Clusters, Assignment: t.Assignment} }

// TargetOf reads a spec's target.
func TargetOf(spec tree.Value) Target {
	target, _ := tree.As[Target](spec) // The kind's decoder reports a wrong type.
	return target
}

// Into returns a spec with this target in place of its own.
func (t Target) Into(spec tree.Value) tree.Value {
	members := tree.Of(t).Members()
	for _, name := range []string{"clusters", "assignment", "expires"} {
		spec = tree.Member(name).Set(spec, members[name])
	}
	return spec
}

// Rank says whose claim wins where two documents set one field: the higher one's.
type Rank int

// The ranks.
const (
	Assigned Rank = iota
	Named
	// Temporary is added to either.
	Temporary
)

// Rank is the document's in every cluster that it applies to.
func (t Target) Rank() Rank {
	rank := Named
	if t.Assignment != nil {
		rank = Assigned
	}
	if t.Expires != "" {
		rank += Temporary
	}
	return rank
}

// String is a clause that follows the document's name.
func (r Rank) String() string {
	switch r {
	case Assigned:
		return "selects the cluster by its labels"
	case Named:
		return "selects the cluster by name"
	default:
		return "is temporary"
	}
}

// Expires is where a spec has its end.
var Expires = tree.Member("expires")
