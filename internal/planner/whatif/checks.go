package whatif

import (
	"cmp"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// check notes what a revision does besides needing places.
func (s *Situation) check(r *revision) {
	w := r.Next
	if w == nil {
		return
	}
	if _, refusal := s.after.Admit(w.Template); refusal != "" && w.Kind == snapshot.DaemonSetKind {
		s.Findings.Add(plan.Warning, "pods-rejected", "The API server will reject the pods of %s: %s.", w.Key(), refusal)
	}
	if doubt := s.after.AdmissionDoubt(w.Template); doubt != "" {
		s.Findings.Add(plan.Warning, "placement-unknown", "What the runtime class adds to the pods of %s is unknown. %s", w.Key(), doubt)
	}
	if r.Rolls && r.Old != nil && w.Deferred {
		s.Findings.Add(plan.Info, "update-deferred", "%s is paused or updates on deletion, so the pods that it has keep the old template.", w.Key())
	}
	if r.Old == nil || r.Replicas == int(r.Old.Replicas) {
		return
	}
	for _, scaler := range s.after.PodScalersOf(w.Key()) {
		switch {
		case !r.scaled:
			s.Findings.Add(plan.Info, "hpa-sets-replicas", "The HorizontalPodAutoscaler %s will overrule the replicas of %s. Leave replicas out of the manifest.",
				scaler.Name, w.Key())
		case r.Replicas > int(scaler.Max):
			s.Findings.Add(plan.Info, "hpa-sets-replicas", "The HorizontalPodAutoscaler %s keeps %s at %d or fewer. Raise its maximum too.",
				scaler.Name, w.Key(), scaler.Max)
		}
	}
	if w.DeletesClaims && len(w.ClaimTemplates) > 0 && r.Replicas < len(r.pods) {
		var claims []string
		for _, pod := range r.pods[:len(r.pods)-r.Replicas] {
			for _, template := range w.ClaimTemplates {
				claims = append(claims, w.Namespace+"/"+template.Name+"-"+pod.Name)
			}
		}
		s.volumesDeleted = append(s.volumesDeleted, claims...)
		s.Findings.List(claims, plan.Warning, "volumes-deleted", "Scaling %s in deletes %s, by its retention policy.", w.Key(), words.Count(len(claims), "volume"))
	}
}

// recounted returns a copy of the cluster in which each PDB that is edited, or whose pods change in number, has the status that it will have.
func (s *Situation) recounted() *snapshot.Snapshot {
	byNamespace := map[string][]*snapshot.PDB{}
	for _, r := range s.revisions {
		byNamespace[r.Ref().Namespace] = nil
	}
	for _, namespace := range s.after.PDBNamespaces() {
		if !slices.Equal(s.before.PDBsIn(namespace), s.after.PDBsIn(namespace)) {
			byNamespace[namespace] = nil
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		byNamespace[namespace] = lists.Map(s.after.PDBsIn(namespace), s.recount)
	}
	return s.after.WithPDBs(byNamespace)
}

func (s *Situation) recount(pdb *snapshot.PDB) *snapshot.PDB {
	more := 0
	for _, r := range s.revisions {
		ref := r.Ref()
		if ref.Namespace == pdb.Namespace && ref.Kind != snapshot.DaemonSetKind && pdb.Selector.Matches(cmp.Or(r.Next, r.Old).Template.Labels) {
			more += r.Replicas - len(r.pods)
		}
	}
	was := lists.Find(s.before.PDBsIn(pdb.Namespace), func(other *snapshot.PDB) bool { return other.Name == pdb.Name })
	if more == 0 && was == pdb {
		return pdb
	}
	expected, unready, shared := more, 0, ""
	for pod := range s.after.PodsIn(pdb.Namespace) {
		if pod.Terminating || !pdb.Selector.Matches(pod.Labels) {
			continue
		}
		expected++
		if !pod.Ready {
			unready++
		}
		if len(s.after.PDBsOf(pod)) > max(1, len(s.before.PDBsOf(pod))) {
			shared = pod.Key()
		}
	}
	// The unready pods are the first to go.
	next := snapshot.PDBFor(pdb.Namespace, pdb.Name, pdb.Spec, expected, expected-max(0, unready+min(0, more)))
	switch {
	case shared != "" && was != pdb:
		s.Findings.Add(plan.Warning, "pdb-blocks", "With the PDB %s/%s, pod %s is under two, and such a pod cannot be evicted. Narrow a selector.",
			pdb.Namespace, pdb.Name, shared)
	case next.Permanent && expected > 0 && (was == nil || !was.Permanent):
		s.Findings.Add(plan.Warning, "pdb-blocks", "The PDB %s/%s will allow no eviction of its %s, so their nodes cannot be drained. Loosen it, or add replicas.",
			pdb.Namespace, pdb.Name, words.Count(expected, "pod"))
	}
	return next
}
