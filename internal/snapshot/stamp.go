package snapshot

import "weak"

// Stamp is equal for two snapshots only if they have the same nodes, pods and workloads. It keeps none of those in memory.
type Stamp struct {
	nodes   weak.Pointer[*Node]
	tallies weak.Pointer[*account]
}

// Stamp rests on the builder's making a new list for every change.
func (s *Snapshot) Stamp() Stamp { return Stamp{identityOf(s.Nodes), identityOf(s.tallies)} }

func identityOf[T any](list []T) weak.Pointer[T] {
	if len(list) == 0 {
		return weak.Pointer[T]{}
	}
	return weak.Make(&list[0])
}
