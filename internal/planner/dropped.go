package planner

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
)

// noteDropped names each setting that a given document takes out of the one of its name.
func (p *Planner) noteDropped(ctx context.Context, r Request, d *Draft) error {
	for _, given := range r.Put {
		edit := plan.Edits(d.Edits).Of(given.Ref())
		paths := tree.Dropped(document.Target{}.Into(edit.Previous), edit.Spec)
		if edit.Previous == tree.Absent || len(paths) == 0 || len(d.Targets) == 0 {
			continue
		}
		details, amended, err := p.settersOf(ctx, edit.Ref, paths)
		if err != nil {
			return err
		}
		// Whoever takes a line out of their own file means it. What was set in a form was never in that file.
		severity, fix := plan.Info, "To keep them, add them to it, or give it merge: true."
		if amended || given.Merge {
			severity = plan.Warning
		}
		if given.Merge {
			fix = "The merged settings replace them."
		}
		var f plan.Findings
		f.List(details, severity, "settings-dropped", "%s loses these settings, and Berth undoes their edits. %s", edit.Ref, fix)
		d.Note(cmp.Or(lists.Find(d.Clusters(), edit.AppliesTo), d.Targets[0].Cluster), f)
	}
	return nil
}

// settersOf says who gave a document each of some settings, and whether any came from an amendment.
func (p *Planner) settersOf(ctx context.Context, ref document.Ref, paths [][]string) (details []string, amended bool, _ error) {
	revisions, err := p.Records.Revisions(ctx, ref)
	if err != nil {
		return nil, false, err
	}
	changes := map[int64]Past{}
	for _, path := range paths {
		place := tree.Conflict{Path: path}
		since := slices.IndexFunc(revisions, func(r document.Revision) bool { return !place.In(r.Spec).Alike(place.In(revisions[0].Spec)) })
		if since < 0 {
			since = len(revisions)
		}
		id := revisions[since-1].Change
		if changes[id].ID == 0 {
			changes[id], err = p.Records.Recall(ctx, id)
			if err != nil {
				return nil, false, err
			}
		}
		amended = amended || changes[id].Documents.Of(ref).Amends
		details = append(details, fmt.Sprintf("%s, set by %s in change %d", place.Place(), changes[id].Actor, id))
	}
	return details, amended, nil
}
