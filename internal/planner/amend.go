package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
)

// Amendment makes the change from one spec to another in a document's latest revision, and leaves the rest of that alone.
type Amendment struct {
	document.Ref
	// From and To are Absent where there is no document.
	From, To tree.Value
	// Insists are the settings to write even if the document has them already, since the person has typed them.
	Insists []string
	// Lasts keeps the change when the rest of a temporary document ends.
	Lasts bool
	// Next is set if this is the first step of a sequence.
	Next *plan.Sequence
	// Conflicts are those that the caller has met on its way to To.
	Conflicts []tree.Conflict
}

// amended resolves an amendment, and checks the result as any other document.
func (p *Planner) amended(ctx context.Context, a Amendment) (Amended, error) {
	r, err := p.Merge(ctx, a)
	if err != nil || r.Spec == tree.Absent {
		return r, err
	}
	// A document that has outlived its end can still be edited.
	end := document.Expires.Get(r.Spec)
	if end != document.Expires.Get(r.Previous) {
		r.Spec, err = p.Addressed(document.New(r.Ref, r.Spec), "")
		return r, err
	}
	r.Spec, err = p.Addressed(document.New(r.Ref, document.Expires.Set(r.Spec, tree.Absent)), "")
	r.Spec = document.Expires.Set(r.Spec, end)
	return r, err
}

// Merge makes an amendment in its document's latest revision, and checks nothing.
func (p *Planner) Merge(ctx context.Context, a Amendment) (Amended, error) {
	kind, err := p.kind(a.Kind)
	if err != nil {
		return Amended{}, err
	}
	latest, err := p.Records.LatestRevision(ctx, a.Ref)
	if err != nil {
		return Amended{}, err
	}
	about := func(spec tree.Value) tree.Value { return pick(spec, kind.Subject()...) }
	if a.From != latest.Spec && latest.Spec != tree.Absent && about(latest.Spec) != about(cmp.Or(a.From, a.To)) {
		return Amended{}, fault.New(fault.Conflict, "%s has had another target since change %d. Make the change again in the form.", a.Ref, latest.Change)
	}
	spec, conflicts := mergeSpecs(kind, a.From, a.To, latest.Spec)
	if a.From != latest.Spec && spec != tree.Absent {
		spec, err = p.withEnd(ctx, a, latest, spec)
	}
	edit := plan.Edit{
		Ref: a.Ref, Revision: latest.Number + 1, Spec: spec, Previous: latest.Spec,
		Amends: true, Insists: a.Insists, Next: a.Next, Lasts: a.Lasts && document.Expires.Get(spec) != tree.Absent,
	}
	return Amended{Edit: edit, Conflicts: slices.Concat(a.Conflicts, conflicts)}, err
}

// withEnd gives a merged spec its end. Taking that away would make other people's temporary edits last, so it stays while there are any.
func (p *Planner) withEnd(ctx context.Context, a Amendment, latest document.Revision, spec tree.Value) (tree.Value, error) {
	was, will := document.Expires.Get(a.From), document.Expires.Get(a.To)
	switch {
	case was == will || document.Expires.Get(latest.Spec) == tree.Absent && will == tree.Absent:
		return document.Expires.Set(spec, document.Expires.Get(latest.Spec)), nil
	case will != tree.Absent:
		return document.Expires.Set(spec, will), nil
	}
	life, err := p.LifeOf(ctx, Unrevised(latest), 0)
	if spec == life.Lasting {
		return spec, err
	}
	return document.Expires.Set(spec, document.Expires.Get(latest.Spec)), err
}

// mergeSpecs makes the change from one spec to another in a third. Unless that is the first, the result has no end.
func mergeSpecs(kind plan.Kind, from, to, onto tree.Value) (tree.Value, []tree.Conflict) {
	if from == onto {
		return to, nil
	}
	// A document that does not exist is taken for one that asks for nothing, so that what others have added stays whole.
	blank := func(spec tree.Value) tree.Value {
		return pick(spec, append(kind.Subject(), "clusters", "assignment")...)
	}
	plain := func(spec tree.Value) tree.Value { return document.Expires.Set(cmp.Or(spec, blank(from)), tree.Absent) }
	merged, conflicts := tree.MergeSparse(plain(from), plain(to), plain(onto))
	if merged == blank(merged) && (to == tree.Absent || onto == tree.Absent || merged != plain(to)) {
		return tree.Absent, conflicts
	}
	return merged, conflicts
}

func pick(spec tree.Value, names ...string) tree.Value {
	members := spec.Members()
	maps.DeleteFunc(members, func(name string, _ tree.Value) bool { return !slices.Contains(names, name) })
	return tree.Object(members)
}
