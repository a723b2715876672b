package change

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
)

// writeAll gives each cluster's turn back as soon as its own write has ended.
func (s *Service) writeAll(ctx context.Context, c history.Change, clusters []string, d draft, held *turn) {
	held.endFor(func(cluster string) bool { return !slices.Contains(clusters, cluster) })
	var writing sync.WaitGroup
	for _, cluster := range clusters {
		writing.Go(func() {
			defer held.endFor(func(name string) bool { return name == cluster })
			carry := s.write
			if slices.ContainsFunc(d.Targets, func(t plan.Target) bool { return t.Cluster == cluster && len(t.Exports) > 0 }) {
				carry = s.handOver
			}
			if err := carry(ctx, c, cluster); err != nil {
				// The intent stands, so the outcome is settled against the cluster later.
				s.log.Error("change left unsettled", "change", c.ID, "cluster", cluster, "error", err)
			}
		})
	}
	writing.Wait()
}

func addRevisions(ctx context.Context, tx store.Tx, c history.Change) (err error) {
	for _, edit := range c.Documents {
		err = errors.Join(err, tx.AddRevision(ctx, document.Revision{Ref: edit.Ref, Number: edit.Revision, Change: c.ID, Spec: edit.Spec}))
	}
	return err
}

// write carries a change out in one cluster, and stops at the first object that fails.
func (s *Service) write(ctx context.Context, c history.Change, cluster string) error {
	backend, err := s.backend(cluster)
	if err != nil {
		return err
	}
	result := history.Written{Cluster: cluster}
	var written []planner.Step
	for _, step := range c.WritesIn(cluster) {
		body, err := backend.Write(ctx, step.Ledger.Object, step.Live, step.Desired)
		if fault.CodeOf(err) == fault.Unavailable {
			unanswered := history.Written{Cluster: cluster, Status: history.Applying, Error: err.Error()}
			return errors.Join(err, s.History.RecordNow(ctx, unanswered.Event(c.ID)))
		}
		if err != nil {
			result.Error = err.Error()
			break
		}
		step.After = plan.Content(body) // A webhook may not do quite what it did in the dry run.
		written = append(written, step.Resulted(body))
	}
	return s.store.Update(ctx, func(tx store.Tx) error { return s.recordOutcome(ctx, tx, c, result, written) })
}

// recordOutcome closes the intent in one cluster. written has the steps that changed their object, and result why the others did not.
func (s *Service) recordOutcome(ctx context.Context, tx store.Tx, c history.Change, result history.Written, written []planner.Step) error {
	cluster := result.Cluster
	for _, step := range written {
		result.Written = append(result.Written, step.Ledger.Object.String())
		if step.Operation != "" {
			result.Operation = &history.Operation{Object: step.Ledger.Object, Handle: step.Operation}
		}
	}
	switch {
	case result.Error == "":
		result.Status = history.Applied
	case len(written) > 0:
		result.Status = history.Partial
	default:
		result.Status = history.Failed
		return errors.Join(s.History.Record(ctx, tx, result.Event(c.ID)), tx.EndWatch(ctx, c.ID, cluster))
	}
	errs := []error{s.History.Record(ctx, tx, result.Event(c.ID)), tx.PutWatch(ctx, store.Watch{Change: c.ID, Cluster: cluster, Settled: true})}
	for _, step := range c.Steps[cluster] {
		if !step.Writes() && !result.Late {
			errs = append(errs, tx.PutLedger(ctx, cluster, step.Ledger))
		}
	}
	for _, step := range written {
		baseline := store.Baseline{Object: step.Ledger.Object, UID: step.Ledger.UID, Content: step.After, Change: c.ID}
		errs = append(errs, tx.PutLedger(ctx, cluster, step.Ledger), tx.PutBaseline(ctx, cluster, baseline))
	}
	return errors.Join(append(errs, addRevisions(ctx, tx, c), holdDocuments(ctx, tx, c, cluster, result.Status == history.Applied))...)
}

// holdDocuments notes which revisions a cluster has after a change. A document that is only partly removed or ended is kept, for another try.
func holdDocuments(ctx context.Context, tx store.Tx, c history.Change, cluster string, whole bool) (err error) {
	for _, edit := range c.Documents {
		switch {
		case edit.AppliesTo(cluster) && (whole || !edit.Ends):
			err = errors.Join(err, tx.Hold(ctx, cluster, document.Revision{Ref: edit.Ref, Number: edit.Revision}))
		case whole:
			err = errors.Join(err, tx.Release(ctx, cluster, edit.Ref))
		}
	}
	return err
}
