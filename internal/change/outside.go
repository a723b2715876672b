package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// outsideEdit is an object that may differ from its baseline.
type outsideEdit struct {
	cluster   string
	was       store.Baseline
	live      tree.Value
	unwatched bool
	// export is the change that it carries out, which then has the rollout.
	export int64
	// effect is nil if it is not known what the edit does.
	effect *effect
	// change is set once it has been recorded.
	change int64
}

func (e *outsideEdit) baseline() store.Baseline {
	return store.Baseline{Object: e.was.Object, UID: plan.UID(e.live), Content: plan.Content(e.live), Change: e.was.Change}
}

// noticeOutside records an edit, if it is worth it. It needs the cluster's turn.
func (s *Service) noticeOutside(ctx context.Context, tx store.Tx, e *outsideEdit) error {
	ref, was, next := e.was.Object, e.was, e.baseline()
	if next == was {
		return nil
	}
	if late, err := s.recordLate(ctx, tx, e.cluster, was, e.live); late || err != nil {
		return err
	}
	coverage, err := tx.Coverage(ctx, e.cluster)
	ledgers, ledgerErr := tx.Ledgers(ctx, e.cluster)
	last, lastErr := tx.LastChange(ctx)
	if err := errors.Join(err, ledgerErr, lastErr); err != nil {
		return err
	}
	changes := plan.Changes(ref, was.Content, next.Content)
	created, _ := time.Parse(time.RFC3339, e.live.At("metadata", "creationTimestamp").Text()) // zero for what is not of Kubernetes
	firstSight := was.Content == tree.Absent && (coverage.First == 0 || created.Unix() <= coverage.First || isWorkload(ref))
	if firstSight || onlyScaled(changes, ledgers[ref]) && !recreated(was, next) {
		return tx.PutBaseline(ctx, e.cluster, next)
	}
	next.Change, e.change = last+1, last+1
	actor, intent := e.intent(changes)
	c, err := s.recordOutside(ctx, tx, e.change, actor, intent, e.effect != nil)
	if err := errors.Join(err, tx.PutBaseline(ctx, e.cluster, next)); err != nil || e.export != 0 {
		return err
	}
	if undone := e.undone(ledgers[ref]); undone != (document.Ref{}) {
		return s.History.Post(ctx, tx, c, "drift", "%s has undone what %s set on %s in %s. %s", actor, undone, ref, e.cluster, c.Summary)
	}
	return s.History.Post(ctx, tx, c, "outside", "%s has changed %s in %s. %s", cmp.Or(c.Source.String(), actor), ref, e.cluster, c.Summary)
}

func (e *outsideEdit) intent(changes []plan.Change) (actor string, _ history.Intent) {
	ref, next, credited := e.was.Object, e.baseline(), changes
	if recreated(e.was, next) {
		credited = plan.Changes(ref, tree.Absent, e.live)
	}
	managers := plan.Managers(e.live, credited)
	return cmp.Or(words.And(managers), "unknown"), history.Intent{
		Reason: outsideReason(e.was, next, e.unwatched), Via: auth.Outside, Source: gitops.SourceOf(e.live, managers), CausedBy: e.export,
		Plan: e.effect.plan(e.cluster, changes), Edited: plan.LastWrite(e.live, managers),
		Steps: map[string][]planner.Step{e.cluster: {{Ledger: plan.Ledger{Object: ref, UID: next.UID}, Before: e.was.Content, After: next.Content}}},
	}
}

// undone names a document of which the edit has undone a field, if there is one.
func (e *outsideEdit) undone(ledger plan.Ledger) document.Ref {
	before := planner.DriftsOf(e.cluster, ledger, e.was.Content, e.was.Change)
	return lists.Find(planner.DriftsOf(e.cluster, ledger, plan.Content(e.live), e.change), func(now planner.Drift) bool {
		known := func(d planner.Drift) bool { return d.Document == now.Document && d.Field == now.Field && !d.Accepted }
		return !now.Accepted && !slices.ContainsFunc(before, known)
	}).Document
}

func (s *Service) recordOutside(ctx context.Context, tx store.Tx, id int64, actor string, intent history.Intent, followed bool) (history.Change, error) {
	err := s.History.Record(ctx, tx, history.NewEvent(id, actor, intent))
	if err == nil && followed {
		err = tx.PutWatch(ctx, store.Watch{Change: id, Cluster: intent.Plan.Targets[0].Cluster, Settled: true})
	}
	if err != nil {
		return history.Change{}, err
	}
	return history.ReadChange(ctx, tx.Reader, id)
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

// unnoticed lists the objects that a draft has read. The drift watcher may not have seen their last edits, and history is to have those first.
func (s *Service) unnoticed(ctx context.Context, d draft) (edits []*outsideEdit, _ error) {
	for _, cluster := range d.Clusters() {
		baselines, err := s.store.Baselines(ctx, cluster)
		if err != nil {
			return nil, err
		}
		for _, step := range d.Steps[cluster] {
			if step.Live != tree.Absent || step.Writes() {
				e := &outsideEdit{cluster: cluster, was: baselineOf(baselines, step.Ledger.Object), live: step.Live}
				e.effect, edits = s.effectOf(e), append(edits, e)
			}
		}
	}
	return edits, nil
}

// noticeAll reads the baselines again, as the transaction has them. The edits are in the order of their clusters.
func (s *Service) noticeAll(ctx context.Context, tx store.Tx, edits []*outsideEdit) (err error) {
	var baselines map[plan.ObjectRef]store.Baseline
	for i, e := range edits {
		if i == 0 || e.cluster != edits[i-1].cluster {
			baselines, err = tx.Baselines(ctx, e.cluster)
		}
		e.was = baselineOf(baselines, e.was.Object)
		if err == nil {
			err = s.noticeOutside(ctx, tx, e)
		}
		if err != nil {
			return fmt.Errorf("record an outside change: %w", err)
		}
	}
	return nil
}
