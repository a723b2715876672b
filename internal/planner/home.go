package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// FreeRef returns ref, or with name-2 and so on if a document has it.
func (p *Planner) FreeRef(ctx context.Context, ref document.Ref, alsoTaken ...document.Ref) (document.Ref, error) {
	for name, n := ref.Name, 2; ; n++ {
		latest, err := p.Records.LatestRevision(ctx, ref)
		if err != nil || latest.Spec == tree.Absent && !slices.Contains(alsoTaken, ref) {
			return ref, err
		}
		ref.Name = fmt.Sprintf("%s-%d", name, n)
	}
}

// DocumentsAbout lists the latest revisions that are about an object of a plan.Namesake, and for a cluster. The highest rank comes first.
func (p *Planner) DocumentsAbout(ctx context.Context, object document.Ref, cluster string) ([]document.Revision, error) {
	namesake := p.namesake(object.Kind)
	holdings, err := p.Records.Holdings(ctx, cluster)
	if err != nil || namesake == nil {
		return nil, err
	}
	// One that has been exported, or has passed the cluster over, is not held yet.
	free, err := p.FreeRef(ctx, object)
	refs := []document.Ref{object}
	for n := 2; err == nil && refs[len(refs)-1] != free; n++ {
		refs = append(refs, document.Ref{Kind: object.Kind, Name: fmt.Sprintf("%s-%d", object.Name, n)})
	}
	for _, held := range holdings.OfKind(object.Kind) {
		if namesake.About(held.Name, held.Spec) == object.Name {
			refs = append(refs, held.Ref)
		}
	}
	all, latestErr := lists.TryMap(lists.Distinct(refs), func(ref document.Ref) (document.Revision, error) { return p.Records.LatestRevision(ctx, ref) })
	all = lists.Filter(all, func(r document.Revision) bool {
		return namesake.About(r.Name, r.Spec) == object.Name && p.isFor(r.Spec, cluster)
	})
	slices.SortStableFunc(all, func(a, b document.Revision) int {
		return cmp.Compare(document.TargetOf(b.Spec).Rank(), document.TargetOf(a.Spec).Rank())
	})
	return all, cmp.Or(err, latestErr)
}

// namesake is nil for a kind that is none.
func (p *Planner) namesake(name string) plan.Namesake {
	kind, _ := p.kind(name) // An unknown one is refused where its document is checked.
	namesake, _ := kind.(plan.Namesake)
	return namesake
}

// home renames a document that is to be merged and is named after its object: to the one that a cluster has for that, or else a free one.
// Its name was nobody's choice, and another cluster's document may have it.
func (p *Planner) home(ctx context.Context, d document.Document, cluster string, taken ...document.Ref) (document.Document, error) {
	namesake := p.namesake(d.Kind)
	if !d.Merge || namesake == nil || namesake.About("", d.Spec) != "" || !d.Spec.IsObject() {
		return d, nil
	}
	object := d.Ref()
	held, err := p.DocumentsAbout(ctx, object, cluster)
	free, freeErr := p.FreeRef(ctx, object, slices.DeleteFunc(taken, func(ref document.Ref) bool { return ref == object })...)
	d.Metadata.Name = free.Name
	if len(held) > 0 {
		d.Metadata.Name = held[0].Name
	}
	if d.Ref() != object {
		d.Spec = namesake.Aim(d.Spec, object.Name)
	}
	return d, cmp.Or(err, freeErr)
}

// findHomes is home for each document of a request that is for one cluster.
func (p *Planner) findHomes(ctx context.Context, r *Request) (err error) {
	r.Put = slices.Clone(r.Put)
	for i, d := range r.Put {
		clusters := document.TargetOf(d.Spec).Clusters
		if unaimed(d.Spec) && r.Cluster != "" {
			clusters = []string{r.Cluster}
		} else if unaimed(d.Spec) {
			clusters = p.Clusters()
		}
		if len(clusters) == 1 && d.Merge {
			r.Put[i], err = p.home(ctx, d, clusters[0], lists.Map(r.Put, document.Document.Ref)...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Aimed gives a document that says nothing of clusters the target of the one that it goes into, or else a cluster.
func (p *Planner) Aimed(ctx context.Context, d document.Document, cluster string) (document.Document, error) {
	d, err := p.home(ctx, d, cluster)
	latest, latestErr := p.Records.LatestRevision(ctx, d.Ref())
	holdings, holdingsErr := p.Records.Holdings(ctx, cluster)
	if err := cmp.Or(err, latestErr, holdingsErr); err != nil || latest.Spec == tree.Absent {
		d.Spec = tree.Member("clusters").Set(d.Spec, tree.Of([]string{cluster}))
		return d, err
	}
	target := document.TargetOf(latest.Spec)
	if matched, _ := p.Match(target); !holdings.Has(d.Ref()) && !slices.Contains(matched, cluster) {
		return d, fault.New(fault.Invalid, "The document %s is for %s, and names are unique. Choose another name, or add %s to it with `berth apply`.",
			d.Ref(), cmp.Or(words.And(matched), "other clusters"), cluster)
	}
	if own := d.Spec.At("expires").Text(); own != "" || d.Merge { // What is merged outlasts the temporary edits beside it.
		target.Expires = own
	}
	d.Spec = target.Into(d.Spec)
	return d, nil
}
