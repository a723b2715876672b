package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

const lookEvery = time.Second

// rereadEvery paces the objects that no snapshot holds whole, and the second look at one that seems to have gone.
const rereadEvery = 5 * time.Second

// lookout records what others change in one cluster. The snapshot only says where to look: what is recorded is read afresh.
type lookout struct {
	*Service
	backend Backend
	shown   map[plan.ObjectRef]tree.Value // the content that each object had in the snapshot when it was last checked
	bodies  map[plan.ObjectRef]tree.Value // the same with its status, which is quicker to compare
	missing map[plan.ObjectRef]bool
	// goneUnwatched are those that were missing at the first look.
	goneUnwatched map[plan.ObjectRef]bool
	reread        time.Time
	// before has, for each exported change, the last snapshot that showed none of it.
	before    map[int64]*snapshot.Snapshot
	workloads map[plan.ObjectRef]tree.Value
	// watching is false until every object has been checked after a start or an outage.
	watching bool
	beat     time.Time
}

func (s *Service) newLookout(backend Backend) *lookout {
	return &lookout{
		Service: s, backend: backend, workloads: map[plan.ObjectRef]tree.Value{}, goneUnwatched: map[plan.ObjectRef]bool{},
		shown: map[plan.ObjectRef]tree.Value{}, bodies: map[plan.ObjectRef]tree.Value{}, missing: map[plan.ObjectRef]bool{},
	}
}

func (l *lookout) tick(ctx context.Context) error {
	cluster := l.backend.Snapshot()
	if !isLive(cluster) {
		l.watching = false
		return nil
	}
	if err := l.keepCoverage(ctx); err != nil {
		return err
	}
	watched := l.watched(cluster)
	errs := []error{l.awaitArrivals(ctx, cluster)} // First, or an arrival would pass for drift.
	for _, ref := range sortedRefs(watched) {
		if body := watched[ref]; body != l.bodies[ref] {
			errs = append(errs, l.checkShown(ctx, ref, body))
		}
	}
	if l.now().Sub(l.reread) >= rereadEvery {
		l.reread = l.now()
		errs = append(errs, l.checkUnshown(ctx, watched))
	}
	l.watching = true
	return errors.Join(errs...)
}

func sortedRefs[V any](objects map[plan.ObjectRef]V) []plan.ObjectRef {
	return slices.SortedFunc(maps.Keys(objects), func(a, b plan.ObjectRef) int { return cmp.Compare(a.String(), b.String()) })
}

func (s *Service) watched(cluster *snapshot.Snapshot) map[plan.ObjectRef]tree.Value {
	watched := map[plan.ObjectRef]tree.Value{}
	for _, kind := range s.config.Kinds {
		for _, object := range kind.Objects(cluster) {
			watched[object.Ref] = object.Body
		}
	}
	return watched
}

func (l *lookout) checkShown(ctx context.Context, ref plan.ObjectRef, body tree.Value) error {
	content := tree.Of([]tree.Value{body.At("metadata", "uid"), plan.Content(body)})
	if content != l.shown[ref] {
		if done, err := l.check(ctx, ref, true); !done {
			return err
		}
	}
	l.shown[ref], l.bodies[ref] = content, body
	return nil
}

// checkUnshown looks at the objects that have gone, and at the workloads that Berth has set something on.
func (l *lookout) checkUnshown(ctx context.Context, watched map[plan.ObjectRef]tree.Value) error {
	baselines, err := l.store.Baselines(ctx, l.backend.Name())
	if err != nil {
		return err
	}
	ledgers, err := l.store.Ledgers(ctx, l.backend.Name())
	for _, ref := range sortedRefs(baselines) {
		if watched[ref] == tree.Absent {
			_, checkErr := l.check(ctx, ref, len(ledgers[ref].Fields) > 0 || !isWorkload(ref))
			err = errors.Join(err, checkErr)
		}
	}
	return err
}

// check compares an object with its baseline. One that exists and is no longer of interest is forgotten.
// It is not done if a write of Berth's own got in the way, or the cluster did not answer.
func (l *lookout) check(ctx context.Context, ref plan.ObjectRef, ofInterest bool) (done bool, err error) {
	name := l.backend.Name()
	before, err := l.store.Baselines(ctx, name)
	if err != nil {
		return false, err
	}
	// Without the turn, so that a slow cluster holds no change up.
	live, err := l.backend.Read(ctx, ref)
	if fault.CodeOf(err) == fault.Forbidden {
		return true, nil
	} else if err != nil {
		return false, nil // The cluster's health tells of it.
	}
	// A server that has only just started answers 404 for CRDs that it has not loaded yet.
	confirmed := l.missing[ref]
	if l.missing[ref] = live == tree.Absent; live == tree.Absent && !confirmed {
		l.goneUnwatched[ref] = !l.watching
		return false, nil
	}
	if ofInterest && before[ref].Content == plan.Content(live) && before[ref].UID == plan.UID(live) {
		return true, nil
	}

	release, err := l.takeTurn(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	now, err := l.store.Baselines(ctx, name)
	watches, watchErr := l.store.Watches(ctx)
	if err = errors.Join(err, watchErr); err != nil || now[ref] != before[ref] ||
		slices.ContainsFunc(watches, func(w store.Watch) bool { return w.Cluster == name && !w.Settled }) {
		return false, err
	}
	if !ofInterest && live != tree.Absent {
		return true, l.store.Update(ctx, func(tx store.Tx) error { return tx.PutBaseline(ctx, name, store.Baseline{Object: ref}) })
	}
	return true, l.noticeOutside(ctx, name, ref, before[ref], live, !l.watching || confirmed && l.goneUnwatched[ref])
}

// noticeOutside records the difference between an object and its baseline, if there is one worth it. It needs the turn.
func (s *Service) noticeOutside(ctx context.Context, cluster string, ref plan.ObjectRef, was store.Baseline, live tree.Value, unwatched bool) error {
	next := store.Baseline{Object: ref, UID: plan.UID(live), Content: plan.Content(live), Change: was.Change}
	if next.UID == was.UID && next.Content == was.Content {
		return nil
	}
	return s.store.Update(ctx, func(tx store.Tx) error {
		coverage, err := tx.Coverage(ctx, cluster)
		ledgers, ledgerErr := tx.Ledgers(ctx, cluster)
		if err = errors.Join(err, ledgerErr); err != nil {
			return err
		}
		changes := plan.Changes(ref, was.Content, next.Content)
		created, _ := time.Parse(time.RFC3339, live.At("metadata", "creationTimestamp").Text()) // zero for what is not of Kubernetes
		firstSight := was.Content == tree.Absent && (coverage.First == 0 || created.Unix() <= coverage.First || isWorkload(ref))
		if firstSight || onlyScaled(changes, ledgers[ref]) {
			return tx.PutBaseline(ctx, cluster, next)
		}
		if next.Change, err = tx.LastChange(ctx); err != nil {
			return err
		}
		next.Change++
		actor := cmp.Or(words.And(plan.Managers(live, changes)), "unknown")
		body := intent{
			Reason: outsideReason(ref, was.Content, next.Content, unwatched), Via: auth.Outside,
			Plan:  plan.Plan{Summary: fmt.Sprintf("Changed %s.", words.Count(len(changes), "field")), Targets: []plan.Target{{Cluster: cluster, Changes: changes}}},
			Steps: map[string][]step{cluster: {{Ledger: plan.Ledger{Object: ref, UID: next.UID}, Before: was.Content, After: next.Content}}},
		}
		err = errors.Join(s.record(ctx, tx, note{change: next.Change, actor: actor, event: eventIntent, body: tree.Of(body)}), tx.PutBaseline(ctx, cluster, next))
		if undone := drifts(cluster, ledgers[ref], next); err == nil && len(undone) > len(drifts(cluster, ledgers[ref], was)) {
			c := Change{ID: next.Change, Status: External, Actor: actor, Reason: body.Reason, Targets: []Target{{Target: body.Plan.Targets[0]}}}
			return s.post(ctx, tx, c, "drift", "%s has undone what %s set on %s in %s.", actor, undone[0].Document, ref, cluster)
		}
		return err
	})
}

// isWorkload holds for objects that are watched only while Berth has a part in them, and so are first seen at any time.
func isWorkload(ref plan.ObjectRef) bool { return ref.APIVersion == "apps/v1" }

// onlyScaled keeps an autoscaler's every move out of history. It also holds if nothing changed.
func onlyScaled(changes []plan.Change, ledger plan.Ledger) bool {
	replicas := tree.Member("spec", "replicas")
	return !slices.ContainsFunc(changes, func(c plan.Change) bool { return c.Path != replicas.String() || ledger.Record(replicas).Owned() })
}

func outsideReason(ref plan.ObjectRef, before, after tree.Value, unwatched bool) string {
	verb := "changed"
	if before == tree.Absent {
		verb = "created"
	} else if after == tree.Absent {
		verb = "deleted"
	}
	if unwatched {
		return fmt.Sprintf("%s was %s outside Berth, while Berth was not watching.", ref, verb)
	}
	return fmt.Sprintf("%s was %s outside Berth.", ref, verb)
}

// noticeBefore records the outside changes that a draft has read and the lookout has not, so that history has them first.
func (s *Service) noticeBefore(ctx context.Context, d draft) error {
	for _, cluster := range d.Clusters() {
		baselines, err := s.store.Baselines(ctx, cluster)
		for _, step := range d.steps[cluster] {
			if ref := step.Ledger.Object; err == nil && step.live != tree.Absent {
				err = s.noticeOutside(ctx, cluster, ref, baselines[ref], step.live, false)
			}
		}
		if err != nil {
			return fmt.Errorf("record an outside change, so the cluster was not touched: %w", err)
		}
	}
	return nil
}
