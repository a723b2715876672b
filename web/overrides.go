package web

import (
	"context"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/pool"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/views"
)

// overrides is what Berth has done to a cluster's pools.
type overrides struct {
	all     []views.Override
	ledgers map[plan.ObjectRef]plan.Ledger
}

func (s *server) overridesIn(ctx context.Context, cluster string) (overrides, error) {
	holdings, err := s.Changes.Holdings(ctx, cluster)
	if err != nil {
		return overrides{}, err
	}
	o := overrides{ledgers: holdings.Ledgers}
	for _, revision := range holdings.Documents {
		if revision.Kind != pool.KindName {
			continue
		}
		spec, err := pool.Decode(revision.Spec)
		if err != nil {
			return overrides{}, fmt.Errorf("read %s: %w", revision.Ref, err)
		}
		o.all = append(o.all, views.Override{Revision: revision, Pool: spec})
	}
	return o, nil
}

// of lists the overrides that cover any of the pools.
func (o overrides) of(pools ...string) []views.Override {
	return slices.DeleteFunc(slices.Clone(o.all), func(v views.Override) bool { return !slices.ContainsFunc(pools, v.Pool.Covers) })
}

func (o overrides) hold(pools ...string) bool {
	return slices.ContainsFunc(o.of(pools...), func(v views.Override) bool { return v.Pool.Hold })
}

func overrideRef(name string) document.Ref { return document.Ref{Kind: pool.KindName, Name: name} }

// freeRef returns ref, or with name-2 and so on if a document has it.
func (s *server) freeRef(ctx context.Context, ref document.Ref, alsoTaken ...document.Document) (document.Ref, error) {
	for name, n := ref.Name, 2; ; n++ {
		latest, err := s.Changes.Document(ctx, ref)
		taken := slices.ContainsFunc(alsoTaken, func(d document.Document) bool { return d.Ref() == ref })
		if err != nil || latest.Spec == tree.Absent && !taken {
			return ref, err
		}
		ref.Name = fmt.Sprintf("%s-%d", name, n)
	}
}

func target(cluster string) document.Target { return document.Target{Clusters: []string{cluster}} }
