package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/manifest"
	"github.com/berth-dev/berth/internal/visible"
)

// A viewer's plan never compares a hidden value that the viewer wrote with one that Berth or a cluster has: a right
// guess would show in the diff, the counts or the impact. One that the base has too is taken as unchanged, and any
// other as changed, by planning with the current value or with a stand-in in its place.

// blindObject does that to the object that a manifest makes of the live one.
func blindObject(ref plan.ObjectRef, object, written, base, live tree.Value) tree.Value {
	content := visible.Object(ref.Kind).Replace(plan.Content(object), func(s visible.Secret) tree.Value {
		written, base, live := s.Others[0], s.Others[1], s.Others[2]
		if live != tree.Absent && written == base {
			return live
		}
		return otherThan(live, s)
	}, written, base, live)
	return withContent(cmp.Or(live, object), content)
}

// withContent does what the API server would. A dry run's own metadata, such as its generation, tells whether a guess changed anything.
func withContent(object, content tree.Value) tree.Value {
	old := plan.Content(object)
	if content == old {
		return object
	}
	members := object.Members()
	for name := range old.Members() {
		delete(members, name)
	}
	maps.Copy(members, content.Members())
	generation, _ := tree.As[int64](object.At("metadata", "generation")) // 0 if it has none
	return tree.Member("metadata", "generation").Set(tree.Object(members), tree.Of(generation+1))
}

// otherThan is a stand-in of the secret's own type, so that the object stays readable, which differs from the live value.
func otherThan(live tree.Value, s visible.Secret) tree.Value {
	switch {
	case strings.HasPrefix(string(s.Value), `"`):
		return s.StandIn
	case s.Value == tree.Of(true) || s.Value == tree.Of(false):
		return tree.Of(live != tree.Of(true))
	case live == tree.Of(1):
		return tree.Of(2)
	default:
		return tree.Of(1)
	}
}

// takeBase takes the documents out of a request's base. For a viewer it blinds the request's own, and names those with hidden values that have no base.
func (p *Planner) takeBase(ctx context.Context, r *Request) (baseless []string, _ error) {
	objects, bases := splitBase(r.Manifests.Base)
	r.Manifests.Base = objects
	if !r.ForViewer {
		return nil, nil
	}
	r.Put = slices.Clone(r.Put)
	for i, d := range r.Put {
		base, based := bases[d.Ref()]
		if kind, err := p.kind(d.Kind); err == nil {
			d.Spec = kind.Tidy(d.Spec)
			base = kind.Tidy(base)
		}
		if rule := visible.Document(d.Kind); !rule.Shows(d.Spec) {
			current, err := p.Records.LatestRevision(ctx, d.Ref())
			if err != nil {
				return nil, err
			}
			if !based {
				baseless = append(baseless, d.Ref().String())
			}
			d.Spec = rule.Replace(d.Spec, currentIfAsBase, base, current.Spec)
		}
		r.Put[i] = d
	}
	return baseless, nil
}

func currentIfAsBase(s visible.Secret) tree.Value {
	base, current := s.Others[0], s.Others[1]
	if s.Value == base && current != tree.Absent {
		return current
	}
	return s.StandIn
}

// splitBase takes the documents out of a base, and returns their specs.
func splitBase(base []manifest.Manifest) (objects []manifest.Manifest, specs map[document.Ref]tree.Value) {
	specs = map[document.Ref]tree.Value{}
	for _, m := range base {
		d, err := tree.As[document.Document](m.Object)
		if err == nil && d.APIVersion == document.APIVersion {
			specs[d.Ref()] = d.Spec
		} else {
			objects = append(objects, m)
		}
	}
	return objects, specs
}

// uncompared points out the lines that may be no change at all.
func uncompared(subject string, changes []plan.Change) (findings plan.Findings) {
	var fields []string
	for _, change := range changes {
		if change.After == nil || change.Before == nil && change.Entry != "" {
			continue
		}
		if strings.Contains(*change.After, visible.Hidden) || visible.Object(change.Object).AtPointer(change.Path) == nil {
			fields = append(fields, change.Concealed().Field())
		}
	}
	findings.List(slices.Compact(fields), plan.Info, "hidden-values",
		"%s has values that viewers do not see. This plan does not compare them with the cluster's, "+
			"and assumes that they changed. To compare them, give the earlier files with --base.", subject)
	return findings
}
