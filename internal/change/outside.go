package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// noticeOutside records the difference between an object and its baseline, if there is one worth it. It needs the cluster's turn.
func (s *Service) noticeOutside(ctx context.Context, tx store.Tx, cluster string, was store.Baseline, live tree.Value, unwatched bool) error {
	ref := was.Object
	next := store.Baseline{Object: ref, UID: plan.UID(live), Content: plan.Content(live), Change: was.Change}
	if next.UID == was.UID && next.Content == was.Content {
		return nil
	}
	if late, err := s.recordLate(ctx, tx, cluster, was, live); late || err != nil {
		return err
	}
	coverage, err := tx.Coverage(ctx, cluster)
	ledgers, ledgerErr := tx.Ledgers(ctx, cluster)
	last, lastErr := tx.LastChange(ctx)
	if err := errors.Join(err, ledgerErr, lastErr); err != nil {
		return err
	}
	changes := plan.Changes(ref, was.Content, next.Content)
	created, _ := time.Parse(time.RFC3339, live.At("metadata", "creationTimestamp").Text()) // zero for what is not of Kubernetes
	firstSight := was.Content == tree.Absent && (coverage.First == 0 || created.Unix() <= coverage.First || isWorkload(ref))
	if firstSight || onlyScaled(changes, ledgers[ref]) && !recreated(was, next) {
		return tx.PutBaseline(ctx, cluster, next)
	}
	next.Change = last + 1
	credited := changes
	if recreated(was, next) {
		credited = plan.Changes(ref, tree.Absent, live)
	}
	actor := cmp.Or(words.And(plan.Managers(live, credited)), "unknown")
	body := history.Intent{
		Reason: outsideReason(was, next, unwatched), Via: auth.Outside,
		Plan:  plan.Plan{Summary: fmt.Sprintf("Changed %s.", words.Count(len(changes), "field")), Targets: []plan.Target{{Cluster: cluster, Changes: changes}}},
		Steps: map[string][]planner.Step{cluster: {{Ledger: plan.Ledger{Object: ref, UID: next.UID}, Before: was.Content, After: next.Content}}},
	}
	err = errors.Join(s.History.Record(ctx, tx, history.NewEvent(next.Change, actor, body)), tx.PutBaseline(ctx, cluster, next))
	if err != nil {
		return err
	}
	for _, undone := range planner.DriftsOf(cluster, ledgers[ref], next.Content, next.Change) {
		known := func(d planner.Drift) bool {
			return d.Document == undone.Document && d.Field == undone.Field && !d.Accepted
		}
		if !undone.Accepted && !slices.ContainsFunc(planner.DriftsOf(cluster, ledgers[ref], was.Content, was.Change), known) {
			c := history.Change{ID: next.Change, Status: history.External, Actor: actor, Reason: body.Reason, Targets: []history.Target{{Target: body.Plan.Targets[0]}}}
			return s.History.Post(ctx, tx, c, "drift", "%s has undone what %s set on %s in %s.", actor, undone.Document, ref, cluster)
		}
	}
	return nil
}

// baselineOf has no content for an object that history does not have.
func baselineOf(baselines map[plan.ObjectRef]store.Baseline, ref plan.ObjectRef) store.Baseline {
	return cmp.Or(baselines[ref], store.Baseline{Object: ref})
}

func recreated(was, next store.Baseline) bool {
	return was.UID != "" && next.UID != "" && was.UID != next.UID
}

// onlyScaled keeps an autoscaler's every move out of history. It also holds if nothing changed.
func onlyScaled(changes []plan.Change, ledger plan.Ledger) bool {
	replicas := tree.Member("spec", "replicas")
	return !slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Path != replicas.String() || ledger.Record(replicas).Owned() })
}

func outsideReason(was, next store.Baseline, unwatched bool) string {
	verb := "changed"
	switch {
	case was.Content == tree.Absent:
		verb = "created"
	case next.Content == tree.Absent:
		verb = "deleted"
	case recreated(was, next):
		verb = "deleted and created again"
	}
	if unwatched {
		return fmt.Sprintf("%s was %s outside Berth, while Berth was not watching.", next.Object, verb)
	}
	return fmt.Sprintf("%s was %s outside Berth.", next.Object, verb)
}

// noticeBefore records the outside changes that a draft has read and the drift watcher has not, so that history has them first.
func (s *Service) noticeBefore(ctx context.Context, tx store.Tx, d draft) error {
	for _, cluster := range d.Clusters() {
		baselines, err := tx.Baselines(ctx, cluster)
		for _, step := range d.Steps[cluster] {
			if ref := step.Ledger.Object; err == nil && (step.Live != tree.Absent || step.Writes()) {
				err = s.noticeOutside(ctx, tx, cluster, baselineOf(baselines, ref), step.Live, false)
			}
		}
		if err != nil {
			return fmt.Errorf("record an outside change: %w", err)
		}
	}
	return nil
}
