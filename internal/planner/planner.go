// Package planner says what documents and manifests would do to clusters. It needs no store, account or server, and knows no kind by name.
package planner

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner/schema"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Source is a cluster, or a file that stands for one, as far as a plan needs it.
type Source interface {
	Name() string
	// Snapshot returns the last known state, without waiting.
	Snapshot() *snapshot.Snapshot
	// Read returns an object as it is now, or Absent.
	Read(ctx context.Context, ref plan.ObjectRef) (tree.Value, error)
	// Preview returns what a write would make of the object.
	Preview(ctx context.Context, ref plan.ObjectRef, live, desired tree.Value) (tree.Value, error)
	// Schema is nil for an object that is not of Kubernetes, or that the source has no schema of.
	Schema(ctx context.Context, ref plan.ObjectRef) (*schema.Schema, error)
}

// Planner keeps no state, and is safe for concurrent use.
type Planner struct {
	Sources []Source
	Kinds   []plan.Kind
	Records Records
	// Alone is set where Records lacks what a team's server would remember. Plans then say so.
	Alone bool
	// ReadOnly keeps it from asking for dry runs, which take the right to write.
	ReadOnly bool
	Now      func() time.Time
}

// Clusters names the clusters, the default first.
func (p *Planner) Clusters() []string { return lists.Map(p.Sources, Source.Name) }

// Snapshot returns a cluster's last known state.
func (p *Planner) Snapshot(cluster string) (*snapshot.Snapshot, error) {
	source, err := p.sourceOf(cluster)
	if err != nil {
		return nil, err
	}
	return source.Snapshot(), nil
}

// Snapshots returns that of every cluster.
func (p *Planner) Snapshots() []*snapshot.Snapshot { return lists.Map(p.Sources, Source.Snapshot) }

func (p *Planner) sourceOf(cluster string) (Source, error) {
	if i := slices.Index(p.Clusters(), cluster); i >= 0 {
		return p.Sources[i], nil
	}
	return nil, fault.New(fault.NotFound, "Berth serves no cluster named %q. Use %s.", cluster, words.Or(p.Clusters()))
}

// Serves reports whether a cluster is among the sources.
func (p *Planner) Serves(cluster string) bool { return slices.Contains(p.Clusters(), cluster) }

func (p *Planner) kind(name string) (plan.Kind, error) {
	names := lists.Map(p.Kinds, plan.Kind.Name)
	if i := slices.Index(names, name); i >= 0 {
		return p.Kinds[i], nil
	}
	return nil, fault.New(fault.Invalid, "%q is not a kind of document that Berth knows. Use %s.", name, words.Or(names))
}

// IsSetting reports whether an edit configures Berth itself.
func (p *Planner) IsSetting(edit plan.Edit) bool {
	kind, err := p.kind(edit.Kind)
	return err == nil && kind.Setting()
}

// Want says what a document asks of a cluster.
func (p *Planner) Want(ref document.Ref, spec tree.Value, cluster *snapshot.Snapshot, now time.Time) (plan.Desired, error) {
	kind, err := p.kind(ref.Kind)
	if err != nil {
		return plan.Desired{}, err
	}
	if namesake, ok := kind.(plan.Namesake); ok {
		kind = namesake.Named(ref.Name)
	}
	return kind.Want(spec, cluster, now), nil
}

// Assess says what the controllers will do about the difference between two snapshots.
func (p *Planner) Assess(before, after *snapshot.Snapshot, now time.Time) (all plan.Impact, findings plan.Findings) {
	for _, kind := range p.Kinds {
		impact, found := kind.Assess(before, after, now)
		all.Merge(impact)
		findings = append(findings, found...)
	}
	return all, findings
}

// SortedRefs lists the keys in the order of their names.
func SortedRefs[V any](objects map[plan.ObjectRef]V) []plan.ObjectRef {
	return slices.SortedFunc(maps.Keys(objects), func(a, b plan.ObjectRef) int { return cmp.Compare(a.String(), b.String()) })
}
