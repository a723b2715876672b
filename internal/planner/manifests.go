package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/planner/schema"
	"github.com/berth-dev/berth/internal/words"
)

// Manifests are plain objects that some other tool is about to apply. Berth plans them, and never writes them.
type Manifests struct {
	Next []manifest.Manifest
	// Base is the same files before the change. It tells what the change deletes, and which fields Git never had.
	Base []manifest.Manifest
	// Skipped names what else the files had.
	Skipped []string
}

func (m Manifests) given() bool { return len(m.Next)+len(m.Base)+len(m.Skipped) > 0 }

// aim picks the cluster for the manifests, which cannot name one. Documents for a fleet go ahead without the workloads beside them.
func (p *Planner) aim(r *Request) (notes plan.Findings, _ error) {
	workloads, others := manifest.Split(slices.Concat(r.Manifests.Next, r.Manifests.Base))
	switch clusters := p.Clusters(); {
	case r.Cluster != "":
		_, err := p.sourceOf(r.Cluster)
		return nil, err
	case !r.Manifests.given() && !r.WhatIf.Given():
	case len(clusters) == 1:
		r.Cluster = clusters[0]
	case r.WhatIf.Given():
		return nil, fault.New(fault.Invalid, "A scenario is about one cluster. Say which (--cluster): %s.", words.Or(clusters))
	case len(others) == 0 && len(r.Put) > 0:
		r.Manifests = Manifests{}
		if len(workloads) > 0 {
			notes.Add(plan.Info, "skipped", "The workloads and PDBs are not planned, since they name no cluster. Say which to compare them with (--cluster).")
		}
	default:
		return nil, fault.New(fault.Invalid, "A manifest names no cluster. Say which to compare it with (--cluster): %s.", words.Or(clusters))
	}
	return notes, nil
}

func (t *clusterPlan) planManifests(ctx context.Context) error {
	t.target.Findings = append(t.target.Findings, manifest.Notes(t.manifests.Skipped)...)
	workloads, others := manifest.Split(t.manifests.Next)
	oldWorkloads, oldOthers := manifest.Split(t.manifests.Base)
	t.planWorkloads(workloads, oldWorkloads, others)
	base, planned := map[plan.ObjectRef]tree.Value{}, map[plan.ObjectRef]bool{}
	for _, m := range oldOthers {
		r := m.In(t.before)
		base[r.Ref] = r.Object
	}
	for _, m := range others {
		r := m.In(t.before)
		if r.Caveat != "" {
			code := plan.CodeNotPlanned
			if r.Ref.Name != "" {
				code = "old-version"
			}
			t.target.Findings.Add(plan.Warning, code, "%s%s/%s: %s",
				m.At(""), m.Object.At("kind").Text(), m.Object.At("metadata", "name").Text(), r.Caveat)
		}
		switch {
		case r.Ref == plan.ObjectRef{}:
		case planned[r.Ref] || slices.Contains(t.objects(), r.Ref):
			t.target.Findings.Add(plan.Error, "conflict", "%s%s is given twice, or also by a document. Keep one.", m.At(""), r.Ref)
		default:
			if err := t.attempt(func() error { return t.tryManifest(ctx, r, base[r.Ref]) }); err != nil {
				return err
			}
		}
		planned[r.Ref] = true
	}
	for _, ref := range SortedRefs(base) {
		if ref.Name == "" || planned[ref] || t.unplannable(others, ref.Kind, ref.Name) {
			continue
		}
		if err := t.attempt(func() error { return t.tryDeletion(ctx, ref) }); err != nil {
			return err
		}
	}
	return nil
}

// unplannable reports whether the files still have an object, in a form that cannot be planned. It is then not deleted.
func (t *clusterPlan) unplannable(manifests []manifest.Manifest, kind, name string) bool {
	return slices.ContainsFunc(manifests, func(m manifest.Manifest) bool {
		return m.Object.At("kind").Text() == kind && m.Object.At("metadata", "name").Text() == name && m.In(t.before).Ref.Name == ""
	})
}

func (t *clusterPlan) tryManifest(ctx context.Context, m manifest.Resolution, base tree.Value) error {
	described, err := t.source.Schema(ctx, m.Ref)
	if fault.CodeOf(err) == fault.NotFound {
		t.target.Findings.Add(plan.Warning, plan.CodeNotPlanned, "%s%s: %v It cannot be applied until its CRD is installed.", m.At(""), m.Ref, err)
		return nil
	} else if err != nil {
		return err
	}
	if err := document.CheckName(m.Ref.Name); err != nil {
		t.target.Findings.Add(plan.Error, "invalid-value", "%s%q is not a valid name. Use lower-case letters, digits, '-' and '.'.",
			m.At("metadata.name"), m.Ref.Name)
		return nil //nolint:nilerr // It is a finding.
	}
	live, err := t.read(ctx, m.Ref)
	if err != nil || t.refusesToRead(m.Ref, live) {
		return err
	}
	written := m.Object
	if live == tree.Absent { // All of it is new to the cluster.
		base = tree.Absent
	}
	var unresolved manifest.Unresolved
	m.Manifest, unresolved = m.Resolve(live, base, t.forViewer)
	t.warnOfPlaceholders(m.Manifest, m.Ref, lists.Map(unresolved.Fields, plan.FieldName))
	if live == tree.Absent && len(unresolved.Fields) > 0 || t.refusesFields(m, described) {
		return nil
	}
	t.vet(m, live, base)
	desired, result := gitops.Clean(m.Object), live
	if live != tree.Absent {
		desired = m.Over(live, base)
	}
	judge := func(object tree.Value) tree.Value {
		if t.forViewer {
			return blindObject(m.Ref, object, written, base, live)
		}
		return object
	}
	if live == tree.Absent || len(plan.Changes(m.Ref, live, judge(desired))) > 0 {
		result, err = t.preview(ctx, m.Ref, live, desired)
		result = judge(result)
	}
	if fault.CodeOf(err) == fault.Invalid {
		return fault.New(fault.Invalid, "%s%v", m.At(""), err)
	} else if err != nil {
		return err
	}
	changes := plan.Changes(m.Ref, live, result)
	t.target.Changes = append(t.target.Changes, changes...)
	for _, path := range unresolved.Scripts {
		if live != tree.Absent && slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Path == path }) {
			t.target.Findings.Add(plan.Warning, "placeholder", "%s%s of %s is compared as it is written, so its placeholders may pass for a change. %s",
				m.At(""), plan.FieldName(path), m.Ref, giveValues)
		}
	}
	if base == tree.Absent {
		t.doubtRemovals(m.Ref, live, changes)
	}
	if base == tree.Absent && live != tree.Absent && t.forViewer {
		t.target.Findings = append(t.target.Findings, uncompared(m.Ref.String(), changes)...)
	}
	return t.suppose(live, result)
}

// vet goes by the manifest as it is written, since a viewer's plan has stand-ins for odd values. Old faults are left to the assessment.
func (t *clusterPlan) vet(m manifest.Resolution, live, base tree.Value) {
	if t.forViewer { // A right guess at a hidden value would show.
		live = tree.Absent
	}
	for _, kind := range t.Kinds {
		vetter, vets := kind.(plan.Vetter)
		if !vets {
			continue
		}
		old := slices.Concat(vetter.Vet(live), vetter.Vet(base))
		for _, f := range vetter.Vet(m.Object) {
			if !slices.ContainsFunc(old, func(other plan.Finding) bool { return other.Message == f.Message }) {
				t.target.Findings.Add(f.Severity, f.Code, "%s%s: %s", m.At(""), m.Ref, f.Message)
			}
		}
	}
}

// refusesFields finds what the server would too, but with the lines, and also where a wrong spelling equals the live value.
func (t *clusterPlan) refusesFields(m manifest.Resolution, described *schema.Schema) bool {
	found := len(t.target.Findings)
	for _, field := range t.listed(described.Unknown(m.Object)) {
		t.target.Findings.Add(plan.Error, "unknown-field", "%s%s: %s", m.At(field.Path), m.Ref, field.Message)
	}
	for _, field := range t.listed(described.Invalid(m.Object)) {
		t.target.Findings.Add(plan.Error, "invalid-value", "%s%s: %s", m.At(field.Path), m.Ref, field.Message)
	}
	return len(t.target.Findings) > found
}

const giveValues = "Give the values (--var NAME=VALUE), or the files as they were (--base) to have those that are untouched left out."

func (t *clusterPlan) warnOfPlaceholders(m manifest.Manifest, ref plan.ObjectRef, fields []string) {
	t.target.Findings.List(lists.Distinct(fields), plan.Warning, plan.CodeNotPlanned,
		"%s%s has placeholders, so what these fields do is unknown, and left out of the plan. %s", m.At(""), ref, giveValues)
}

// refusesToRead keeps a viewer from reading any Deployment by giving its name to a manifest of the autoscaler.
func (t *clusterPlan) refusesToRead(ref plan.ObjectRef, live tree.Value) bool {
	if !t.forViewer || live == tree.Absent || manifest.Relevant(live) {
		return false
	}
	t.target.Findings.Add(plan.Warning, plan.CodeNotPlanned, "%s does not run the autoscaler in %s, so a viewer cannot plan it.", ref, t.target.Cluster)
	return true
}

// doubtRemovals points out that a field which Git never had may stay. Only a base can tell.
func (t *clusterPlan) doubtRemovals(ref plan.ObjectRef, live tree.Value, changes []plan.Change) {
	kept := map[string]bool{} // A list whose entry is replaced has a line for the new one too.
	for _, change := range changes {
		kept[change.Path] = kept[change.Path] || change.After != nil
	}
	fields := lists.Distinct(lists.Pick(changes, func(c plan.Change) (string, bool) { return c.Field(), c.After == nil && c.Entry == "" && !kept[c.Path] }))
	t.target.Findings.List(fields, plan.Info, "removed-fields",
		"The manifest lacks %s of %s, which the plan treats as removed. If Git never had %s, %s leaves %[3]s in place; give the files as they "+
			"were (--base) for Berth to tell.", words.Count(len(fields), "field"), ref, words.Pick(len(fields), "it", "them"),
		cmp.Or(gitops.OwnerOfBody(live).String(), "an apply"))
}

func (t *clusterPlan) tryDeletion(ctx context.Context, ref plan.ObjectRef) (err error) {
	live, err := t.read(ctx, ref)
	if err != nil || live == tree.Absent || t.refusesToRead(ref, live) {
		return err
	}
	t.noteDeletion(ref)
	t.before, err = t.before.With(live)
	if err != nil {
		return err
	}
	t.after, err = t.after.Without(ref.Kind, ref.Key())
	return err
}

func (t *clusterPlan) noteDeletion(ref plan.ObjectRef) {
	t.target.Findings.Add(plan.Warning, "deleted", "The change deletes %s, if the tool that applies it prunes.", ref)
	t.target.Changes = append(t.target.Changes, plan.Deletion(ref))
}
