package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
)

// carryOut writes a draft to some clusters, all at once. That it is about to is committed first, after the
// notes. An error means that nothing of the change was recorded or written. It needs the turn.
func (s *Service) carryOut(ctx context.Context, id int64, clusters []string, d draft, notes ...note) error {
	lapses, err := s.overtaken(ctx, id, d.Edits)
	if err != nil {
		return err
	}
	ended, err := s.supersede(ctx, id, d.Edits)
	if err != nil {
		return err
	}
	notes = append(slices.Concat(notes, lapses, ended), note{change: id, actor: auth.Berth.Name, event: eventStart, body: tree.Of(started{clusters})})
	err = s.store.Update(ctx, func(tx store.Tx) error {
		errs := []error{s.record(ctx, tx, notes...)}
		for _, cluster := range clusters {
			errs = append(errs, tx.PutWatch(ctx, store.Watch{Change: id, Cluster: cluster}))
		}
		if len(d.Targets) == 0 { // A document that no cluster has still gets its revision.
			errs = append(errs, addRevisions(ctx, tx, Change{ID: id, Documents: d.Edits}))
		}
		return errors.Join(errs...)
	})
	if err != nil {
		return fmt.Errorf("record the intent, so the cluster was not touched: %w", err)
	}
	var writing sync.WaitGroup
	for _, cluster := range clusters {
		writing.Go(func() {
			carry := s.write
			if slices.ContainsFunc(d.Targets, func(t plan.Target) bool { return t.Cluster == cluster && len(t.Exports) > 0 }) {
				carry = s.handOver
			}
			if err := carry(ctx, Change{ID: id, Documents: d.Edits, steps: d.steps}, cluster); err != nil {
				// The intent stands, so the outcome is settled against the cluster later.
				s.config.Log.Error("change left unsettled", "change", id, "cluster", cluster, "error", err)
			}
		})
	}
	writing.Wait()
	return nil
}

func addRevisions(ctx context.Context, tx store.Tx, c Change) (err error) {
	for _, edit := range c.Documents {
		err = errors.Join(err, tx.AddRevision(ctx, store.Revision{Ref: edit.Ref, Number: edit.Revision, Change: c.ID, Spec: edit.Spec}))
	}
	return err
}

// write carries a change out in one cluster, and stops at the first object that fails.
func (s *Service) write(ctx context.Context, c Change, cluster string) error {
	backend, err := s.backend(cluster)
	if err != nil {
		return err
	}
	var (
		written []step
		failure error
	)
	for _, step := range c.steps[cluster] {
		if !step.writes() {
			continue
		}
		result, err := backend.Write(ctx, step.Ledger.Object, step.live, step.desired)
		if fault.CodeOf(err) == fault.Unavailable {
			return errors.Join(errors.New("no answer to the write"), err)
		}
		if failure = err; failure != nil {
			break
		}
		step.After = plan.Content(result) // A webhook may not do quite what it did in the dry run.
		written = append(written, step.resulted(result))
	}
	return s.recordOutcome(ctx, c, cluster, written, failure)
}

// recordOutcome closes the intent in one cluster. written has the steps that changed their object.
func (s *Service) recordOutcome(ctx context.Context, c Change, cluster string, written []step, failure error) error {
	result := outcome{Cluster: cluster, Status: Applied}
	for _, step := range written {
		if result.Written = append(result.Written, step.Ledger.Object.String()); step.operation != "" {
			result.Operation = &operation{Object: step.Ledger.Object, Handle: step.operation}
		}
	}
	if failure != nil {
		if result.Status, result.Error = Partial, failure.Error(); len(written) == 0 {
			result.Status = Failed
		}
	}
	return s.store.Update(ctx, func(tx store.Tx) error {
		err := s.record(ctx, tx, note{change: c.ID, actor: auth.Berth.Name, event: eventOutcome, body: tree.Of(result)})
		if err != nil {
			return err
		}
		if result.Status == Failed {
			return tx.EndWatch(ctx, c.ID, cluster)
		}
		errs := []error{tx.PutWatch(ctx, store.Watch{Change: c.ID, Cluster: cluster, Settled: true})}
		for _, step := range c.steps[cluster] {
			if !step.writes() {
				errs = append(errs, tx.PutLedger(ctx, cluster, step.Ledger))
			}
		}
		for _, step := range written {
			baseline := store.Baseline{Object: step.Ledger.Object, UID: step.Ledger.UID, Content: step.After, Change: c.ID}
			errs = append(errs, tx.PutLedger(ctx, cluster, step.Ledger), tx.PutBaseline(ctx, cluster, baseline))
		}
		return errors.Join(append(errs, addRevisions(ctx, tx, c), holdDocuments(ctx, tx, c, cluster, result.Status == Applied))...)
	})
}

// holdDocuments notes which revisions a cluster has after a change. After a partial removal a document is kept, to be removed again.
func holdDocuments(ctx context.Context, tx store.Tx, c Change, cluster string, whole bool) (err error) {
	for _, edit := range c.Documents {
		if appliesTo(edit, cluster) {
			err = errors.Join(err, tx.Hold(ctx, cluster, store.Revision{Ref: edit.Ref, Number: edit.Revision}))
		} else if whole {
			err = errors.Join(err, tx.Release(ctx, cluster, edit.Ref))
		}
	}
	return err
}
