package planner

import (
	"cmp"
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// overlaid resolves a document that is merged into the one of its name. As with a form, only its own settings are written.
func (p *Planner) overlaid(ctx context.Context, d document.Document, fallback string) (Amended, error) {
	latest, err := p.Records.LatestRevision(ctx, d.Ref())
	if err != nil {
		return Amended{}, err
	}
	was, given := document.TargetOf(latest.Spec), document.TargetOf(d.Spec)
	if unaimed(d.Spec) && latest.Spec != tree.Absent && (fallback == "" || p.isFor(latest.Spec, fallback)) {
		d.Spec = document.Target{Clusters: was.Clusters, Assignment: was.Assignment, Expires: given.Expires}.Into(d.Spec)
	}
	spec, err := p.Addressed(d, fallback)
	if err != nil || latest.Spec == tree.Absent {
		return Amended{Edit: plan.Edit{Ref: d.Ref(), Revision: latest.Number + 1, Spec: spec}}, err
	}
	kind, _ := p.kind(d.Kind) // Addressed has found it.
	if !sameSubject(kind, d.Metadata.Name, spec, latest.Spec) {
		return Amended{}, fault.New(fault.Invalid, "The document %s has another target, so this cannot be merged into it. Choose another name.", d.Ref())
	}
	had, _ := p.Match(was)
	if left := lists.Filter(had, func(cluster string) bool { return !p.isFor(spec, cluster) }); len(left) > 0 {
		return Amended{}, fault.New(fault.Invalid,
			"The document %s is for %s, which would lose it. Choose another name, or name %[2]s too.", d.Ref(), words.And(left))
	}

	merged, _ := tree.MergeSparse(tree.Absent, spec, latest.Spec)
	if overlayer, ok := kind.(plan.Overlayer); ok {
		merged = overlayer.Overlay(spec, latest.Spec)
	}
	target := document.TargetOf(spec)
	target.Expires = cmp.Or(target.Expires, was.Expires)
	a := Amendment{Ref: d.Ref(), From: latest.Spec, To: target.Into(merged), Lasts: given.Expires == ""}
	for _, cluster := range p.Snapshots() {
		if len(Objections(spec, cluster)) == 0 {
			desired, _ := p.Want(d.Ref(), spec, cluster, p.timeOf(cluster))
			a.Insists = append(a.Insists, lists.Map(desired.Fields, func(f plan.FieldEdit) string { return f.Setting })...)
		}
	}
	a.Insists = lists.Distinct(a.Insists)
	return p.amended(ctx, a)
}

// sameSubject takes a spec that does not say what it is about to mean the same as the earlier one, unless its name says that.
func sameSubject(kind plan.Kind, name string, spec, earlier tree.Value) bool {
	if namesake, ok := kind.(plan.Namesake); ok {
		return namesake.About(name, spec) == namesake.About(name, earlier)
	}
	return !slices.ContainsFunc(kind.Subject(), func(member string) bool {
		return spec.At(member) != tree.Absent && spec.At(member) != earlier.At(member)
	})
}

func unaimed(spec tree.Value) bool {
	return spec.At("clusters") == tree.Absent && spec.At("assignment") == tree.Absent
}

func (p *Planner) isFor(spec tree.Value, cluster string) bool {
	matched, _ := p.Match(document.TargetOf(spec))
	return spec != tree.Absent && slices.Contains(matched, cluster)
}
