package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// inFlight is how long after its intent a write that cannot be seen may still be on its way.
const inFlight = 3 * time.Second

var errUndecided = errors.New("the cluster cannot tell yet")

// settleAll finds out what became of the writes whose outcome is not recorded, after a kill
// or a lost answer. It returns the changes of which that is still unknown. It needs the turn.
func (s *Service) settleAll(ctx context.Context) (unsettled []Change, err error) {
	watches, err := s.store.Watches(ctx)
	if err != nil {
		return nil, err
	}
	for _, watch := range slices.DeleteFunc(watches, func(w store.Watch) bool { return w.Settled }) {
		c, err := s.Change(ctx, watch.Change)
		if err != nil {
			return nil, err
		}
		if err := s.settle(ctx, c, watch.Cluster); errors.Is(err, errUndecided) {
			unsettled = append(unsettled, c)
		} else if err != nil {
			return nil, fmt.Errorf("settle change %d: %w", c.ID, err)
		}
	}
	return unsettled, nil
}

func (s *Service) settle(ctx context.Context, c Change, cluster string) error {
	if len(c.target(cluster).Exports) > 0 {
		return s.handOver(ctx, c, cluster)
	}
	backend, err := s.backend(cluster)
	if err != nil || !isLive(backend.Snapshot()) {
		return errUndecided
	}
	var (
		written []step
		failure error
	)
	for _, step := range c.steps[cluster] {
		if !step.writes() {
			continue
		}
		ref := step.Ledger.Object
		live, err := backend.Read(ctx, ref)
		// A server that has only just started answers 404 for CRDs that it has not loaded yet.
		if err != nil || live == tree.Absent && backend.Snapshot().Body(ref.Kind, ref.Key()) != tree.Absent {
			return errUndecided
		}
		switch {
		case step.shows(live, step.After):
			written = append(written, step.resulted(live))
		case s.now().Sub(c.target(cluster).Started) < inFlight:
			return errUndecided
		case step.shows(live, step.Before):
			failure = fmt.Errorf("the change was interrupted before %s was written; apply it again", ref)
		default:
			failure = fmt.Errorf("the change was interrupted, and %s has been changed again since, "+
				"so Berth cannot tell whether it was written; check it, and apply the change again", ref)
		}
	}
	return s.recordOutcome(ctx, c, cluster, written, failure)
}

func isLive(cluster *snapshot.Snapshot) bool { return cluster.Health.State == snapshot.Live }

// shows reports whether live is the step's own object, and agrees with content.
func (s step) shows(live, content tree.Value) bool {
	if live == tree.Absent || s.Ledger.UID != "" && s.Ledger.UID != plan.UID(live) {
		return live == content
	}
	return s.agrees(live, content)
}

// agrees compares only the fields that the step changes.
func (s step) agrees(live, content tree.Value) bool {
	changed := tree.Diff(s.Before, s.After)
	return !slices.ContainsFunc(tree.Diff(content, plan.Content(live)), func(d tree.Difference) bool {
		return !respelt(d) && slices.ContainsFunc(changed, func(c tree.Difference) bool { return c.Path == d.Path && c.Entry == d.Entry })
	})
}

// respelt holds for 1024Gi and 1Ti, and for 720h and 43200m. In a label those would be different values.
func respelt(d tree.Difference) bool {
	if strings.Contains(d.Path, "/metadata/") || strings.Contains(d.Path, "/nodeSelector/") {
		return false
	}
	was, wasErr := time.ParseDuration(d.Before.Text())
	if now, err := time.ParseDuration(d.After.Text()); wasErr == nil && err == nil {
		return was == now
	}
	old, oldErr := resource.ParseQuantity(d.Before.Text())
	next, err := resource.ParseQuantity(d.After.Text())
	return oldErr == nil && err == nil && old.Equal(next)
}

// clearOf refuses a plan that would build on a change whose outcome is unknown.
func clearOf(unsettled []Change, p plan.Plan) error {
	for _, c := range unsettled {
		sameCluster := slices.ContainsFunc(c.Targets, func(t Target) bool {
			return t.Status == Applying && slices.Contains(p.Clusters(), t.Cluster)
		})
		sameDocument := slices.ContainsFunc(c.Documents, func(theirs plan.Edit) bool {
			return slices.ContainsFunc(p.Edits, func(ours plan.Edit) bool { return ours.Ref == theirs.Ref })
		})
		if sameCluster || sameDocument {
			return fault.New(fault.Unavailable, "Change %d was interrupted and is not settled yet. Try again in a few seconds.", c.ID)
		}
	}
	return nil
}
