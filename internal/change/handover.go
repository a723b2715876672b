package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/store"
)

// handsOver reports whether a proposal is exported in a cluster, and not written. What follows
// from an exported change, such as its revert or its expiry, has to go the same way.
func (s *Service) handsOver(ctx context.Context, p Proposal, cluster *snapshot.Snapshot) (bool, error) {
	if p.Export || cluster.Settings.Mode == snapshot.Export {
		return true, nil
	}
	for _, origin := range slices.Compact([]int64{p.Revert, p.causedBy, p.revisedBy}) {
		if origin == 0 {
			continue
		}
		c, err := s.Change(ctx, origin)
		if err != nil || c.target(cluster.Cluster).Export {
			return err == nil, err
		}
	}
	return false, nil
}

// export writes an object's change in each form that someone might keep it in.
func (t *clusterPlan) export(ref plan.ObjectRef, live, desired tree.Value) {
	add := func(format plan.Format, text string) {
		t.target.Exports = append(t.target.Exports, plan.NewExport(ref, format, text))
	}
	if ref.APIVersion != "" {
		add(plan.FullManifest, gitops.YAML(gitops.Clean(desired)))
	}
	if ref.APIVersion != "" && live != tree.Absent {
		add(plan.KustomizePatch, gitops.YAML(gitops.Patch(live, desired)))
	}
	for _, kind := range t.config.Kinds {
		if exporter, ok := kind.(plan.Exporter); ok {
			t.target.Exports = append(t.target.Exports, exporter.Export(ref, live, desired)...)
		}
	}
}

// handOver records that a change has been left to someone else to make. The cluster has its documents once it has arrived.
func (s *Service) handOver(ctx context.Context, c Change, cluster string) error {
	return s.store.Update(ctx, func(tx store.Tx) error {
		exported := outcome{Cluster: cluster, Status: Exported}
		return errors.Join(s.record(ctx, tx, exported.note(c.ID)), tx.EndWatch(ctx, c.ID, cluster), addRevisions(ctx, tx, c))
	})
}

// Awaited reports whether the change has been handed over here, and the cluster has yet to show it.
func (t Target) Awaited() bool {
	return t.Status == Exported && t.Arrived.IsZero() && t.Superseded == 0
}

// Awaited reports whether that is so of any of its clusters.
func (c Change) Awaited() bool { return slices.ContainsFunc(c.Targets, Target.Awaited) }

// superseded stops the wait for exported changes whose documents a later one edits.
func superseded(open []Change, id int64, edits []plan.Edit) (notes []event) {
	for _, c := range open {
		for _, t := range c.Targets {
			if c.ID != id && t.Awaited() && slices.ContainsFunc(edits, func(e plan.Edit) bool { return c.edits(e.Ref) }) {
				notes = append(notes, event{change: c.ID, actor: auth.Berth.Name, event: eventArrival, body: tree.Of(arrival{Cluster: t.Cluster, Superseded: id})})
			}
		}
	}
	return notes
}

// awaitArrivals looks for the exported changes in a snapshot.
func (l *driftWatcher) awaitArrivals(ctx context.Context, cluster *snapshot.Snapshot) error {
	open, err := readOpen(ctx, l.store.Reader)
	before := l.before
	l.before = map[int64]*snapshot.Snapshot{}
	for _, c := range open {
		if !c.target(cluster.Cluster).Awaited() {
			continue
		}
		steps := c.writesIn(cluster.Cluster)
		var shown []tree.Value
		for _, step := range steps {
			if live := l.look(ctx, cluster, step.Ledger.Object); live != tree.Absent && step.agrees(live, step.After) {
				shown = append(shown, live)
			}
		}
		l.before[c.ID] = before[c.ID]
		switch len(shown) {
		case 0:
			// Of a workload, the snapshot may be ahead of the last look.
			if !slices.ContainsFunc(steps, func(s step) bool { return l.workloads[s.Ledger.Object] != tree.Absent }) {
				l.before[c.ID] = cluster
			}
		case len(steps):
			err = errors.Join(err, l.turns.during(ctx, cluster.Cluster, func() error { return l.arrive(ctx, c, steps, shown, before[c.ID]) }))
		}
	}
	return err
}

// look asks the backend, now and then, for the objects that a snapshot does not hold whole.
func (l *driftWatcher) look(ctx context.Context, cluster *snapshot.Snapshot, ref plan.ObjectRef) tree.Value {
	if body := l.watched(cluster)[ref]; body != tree.Absent || !isWorkload(ref) {
		return body
	}
	if l.now().Sub(l.reread) >= rereadEvery {
		l.workloads[ref], _ = l.backend.Read(ctx, ref) // The cluster's health tells of a failure.
	}
	return l.workloads[ref]
}

// arrive gives the cluster an exported change's documents, and starts to follow its rollout. It needs the turn.
func (l *driftWatcher) arrive(ctx context.Context, c Change, steps []step, shown []tree.Value, before *snapshot.Snapshot) error {
	cluster := l.backend.Name()
	impact, err := l.reassess(before, shown)
	if err != nil {
		return fmt.Errorf("assess change %d as it arrives: %w", c.ID, err)
	}
	return l.store.Update(ctx, func(tx store.Tx) error {
		if now, err := readChange(ctx, tx.Reader, c.ID); err != nil || !now.target(cluster).Awaited() {
			return err
		}
		ledgers, err := tx.Ledgers(ctx, cluster)
		errs := []error{
			err, l.record(ctx, tx, event{change: c.ID, actor: auth.Berth.Name, event: eventArrival, body: tree.Of(arrival{Cluster: cluster, Impact: impact})}),
			tx.PutWatch(ctx, store.Watch{Change: c.ID, Cluster: cluster, Settled: true}), holdDocuments(ctx, tx, c, cluster, true),
		}
		for _, planned := range c.steps[cluster] {
			ledger := ledgers[planned.Ledger.Object]
			if i := slices.IndexFunc(steps, func(s step) bool { return s.Ledger.Object == planned.Ledger.Object }); i >= 0 {
				planned = planned.resulted(shown[i])
				planned.Ledger.Fields = slices.Clone(planned.Ledger.Fields)
				for j, r := range planned.Ledger.Fields { // Git may spell a value its own way, which is no drift.
					if now := r.Beneath(shown[i]); r.Owned() && respelt(tree.Difference{Path: r.Field.String(), Before: r.Written, After: now}) {
						planned.Ledger.Fields[j].Written = now
					}
				}
			}
			// Other changes may have been made to the object while this one was on its way.
			errs = append(errs, tx.PutLedger(ctx, cluster, ledger.Taking(planned.Ledger, c.edits)))
		}
		return errors.Join(errs...)
	})
}

// reassess predicts afresh: a pull request can take days, and the nodes of its plan be long gone.
// Without the state just before, as after a restart, the plan's own prediction has to do.
func (s *Service) reassess(before *snapshot.Snapshot, shown []tree.Value) (_ *plan.Impact, err error) {
	if before == nil {
		return nil, nil
	}
	after := before
	for _, body := range shown {
		after, err = after.With(body)
		if err != nil {
			return nil, err
		}
	}
	impact, _ := s.assess(before, after, s.now())
	return &impact, nil
}

func (s *Service) assess(before, after *snapshot.Snapshot, now time.Time) (all plan.Impact, findings plan.Findings) {
	for _, kind := range s.config.Kinds {
		impact, found := kind.Assess(before, after, now)
		all.Merge(impact)
		findings = append(findings, found...)
	}
	return all, findings
}

// awaits reports whether an exported change to a document is on its way to a cluster.
func awaits(open []Change, cluster string, revision store.Revision) bool {
	return slices.ContainsFunc(open, func(c Change) bool { return c.target(cluster).Awaited() && c.edits(revision.Ref) })
}
