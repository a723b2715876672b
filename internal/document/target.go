package document

import "github.com/berth-dev/berth/internal/tree"

// Target is the part of every spec that says where the document applies: Clusters or Assignment.
type Target struct {
	Clusters   []string    `json:"clusters,omitempty"`
	Assignment *Assignment `json:"assignment,omitempty"`
}

// TargetOf reads a spec's target.
func TargetOf(spec tree.Value) Target {
	target, _ := tree.As[Target](spec) // The kind's decoder reports a wrong type.
	return target
}

// Into returns a spec with this target in place of its own.
func (t Target) Into(spec tree.Value) tree.Value {
	members := tree.Of(t).Members()
	for _, name := range []string{"clusters", "assignment"} {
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
)

// Rank is the document's in every cluster that it applies to.
func (t Target) Rank() Rank {
	if t.Assignment != nil {
		return Assigned
	}
	return Named
}

// String is a clause that follows the document's name.
func (r Rank) String() string {
	if r == Assigned {
		return "selects the cluster by assignment"
	}
	return "names the cluster"
}
