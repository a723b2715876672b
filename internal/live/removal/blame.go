package removal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
)

// lateRecord is how long after a node has gone its change may still be recorded. Karpenter can act on an outside edit before Berth has assessed it.
const lateRecord = 10 * time.Minute

// suspects are the changes under way, and the latest, whose rollouts may have ended as soon as they were recorded. The oldest is first.
func (r *recorder) suspects(ctx context.Context) ([]history.Change, error) {
	const most = 20
	underWay, err := r.Changes.History.UnderWay(ctx, r.cluster)
	latest, _, searchErr := r.Changes.History.Search(ctx, history.Filter{Cluster: r.cluster, From: r.Now().Add(-lateRecord)}, 0, most)
	for _, c := range latest {
		if t := *c.In(r.cluster); t.Rollout.Closed {
			c.Targets = []history.Target{t}
			underWay = append(underWay, c)
		}
	}
	slices.SortFunc(underWay, func(a, b history.Change) int { return cmp.Compare(a.ID, b.ID) })
	return underWay, errors.Join(err, searchErr)
}

// driftedBy prefers the latest change that made the node drift to one that only let it go.
func driftedBy(changes []history.Change, node string) (id int64) {
	for _, c := range slices.Backward(changes) {
		target := c.Targets[0]
		impact := target.Predicted()
		followed := lists.Find(target.Rollout.Nodes, func(n plan.NodeProgress) bool { return n.Name == node })
		switch {
		case target.Rollout.Closed && followed.State == plan.Kept:
		case slices.Contains(impact.NodesReplaced, node) || slices.Contains(impact.NodesMaybeReplaced, node):
			return c.ID
		case followed.Name != "" && followed.State != plan.Kept:
			id = c.ID
		}
	}
	return id
}

// blameGone asks again about the drifted nodes that have just gone without a change to their name.
func (r *recorder) blameGone(ctx context.Context, blame func(node string) int64) error {
	unblamed, err := r.Store.UnblamedRemovals(ctx, r.cluster, string(Drift), r.Now().Add(-lateRecord).Unix())
	for _, row := range unblamed {
		if change := blame(row.Node); change != 0 {
			err = errors.Join(err, r.Store.Update(ctx, func(tx store.Tx) error { return tx.BlameRemoval(ctx, row.ID, change) }))
		}
	}
	return err
}

// nameAuthors fills in ChangeBy.
func (l Log) nameAuthors(ctx context.Context, removals []Removal) error {
	for i, r := range removals {
		if r.Change == 0 {
			continue
		}
		author, known := l.authors.Load(r.Change)
		if !known {
			c, err := l.Changes.History.Change(ctx, r.Change)
			if err != nil && fault.CodeOf(err) != fault.NotFound {
				return fmt.Errorf("read the change that drifted %s: %w", r.Node, err)
			}
			author = cmp.Or(string(c.Source.Tool), c.Actor)
			l.authors.Store(r.Change, author)
		}
		removals[i].ChangeBy = author.(string)
	}
	return nil
}
