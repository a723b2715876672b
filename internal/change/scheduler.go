package change

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// retryRenewal keeps a renewal that goes on failing from filling history and the log.
const retryRenewal = 5 * time.Minute

// scheduler makes the changes that time calls for, such as the end of a freeze. It keeps no timers:
// it compares what each document adds now with what the ledgers say it added, so downtime loses nothing.
type scheduler struct {
	*Service
	backend   Backend
	notBefore map[renewal]time.Time
}

func (s *Service) newScheduler(backend Backend) *scheduler {
	return &scheduler{Service: s, backend: backend, notBefore: map[renewal]time.Time{}}
}

func (s *scheduler) tick(ctx context.Context) error {
	maps.DeleteFunc(s.notBefore, func(_ renewal, t time.Time) bool { return s.now().After(t) })
	holdings, err := s.History.Holdings(ctx, s.backend.Name())
	cluster := s.backend.Snapshot()
	if err != nil || !isLive(cluster) {
		return err
	}
	open, err := history.ReadOpen(ctx, s.store.Reader)
	for _, revision := range holdings.Documents {
		r := renewal{cluster: cluster.Cluster, of: revision}
		desired, wantErr := s.Planner.Want(revision.Ref, revision.Spec, cluster, s.now())
		_, resting := s.notBefore[r]
		resting = resting || history.Awaits(open, r.cluster, revision)
		if wantErr != nil || resting || len(desired.Findings.Of(plan.Error)) > 0 || !due(revision.Ref, desired, holdings.Ledgers) {
			continue
		}
		c, applyErr := s.renew(ctx, r, desired, cluster)
		if errors.Is(applyErr, errOvertaken) || errors.Is(applyErr, errUnsettled) || applyErr == nil && (c.Status.Done() || c.Unsettled()) {
			continue
		}
		s.notBefore[r] = s.now().Add(retryRenewal)
		if applyErr != nil {
			err = errors.Join(err, fmt.Errorf("renew %s in %s: %w", revision.Ref, r.cluster, applyErr))
		}
	}
	return err
}

func (s *scheduler) renew(ctx context.Context, r renewal, desired plan.Desired, cluster *snapshot.Snapshot) (history.Change, error) {
	cause, err := s.changeThatBegan(ctx, r.of, func(spec tree.Value) bool {
		earlier, err := s.Planner.Want(r.of.Ref, spec, cluster, s.now())
		return err == nil && earlier.Renewal == desired.Renewal && maps.Equal(additions(earlier), additions(desired))
	})
	if err != nil {
		return history.Change{}, err
	}
	proposal := Proposal{renewal: &r, Cluster: r.cluster, causedBy: cause, revisedBy: r.of.Change}
	c, _, err := s.Apply(ctx, auth.Berth, proposal, ApplyOptions{Reason: desired.Renewal, AcknowledgeAll: true})
	return c, err
}

// changeThatBegan is the change since which every revision of a document, up to a given one, has had something.
func (s *Service) changeThatBegan(ctx context.Context, upTo document.Revision, has func(spec tree.Value) bool) (int64, error) {
	revisions, err := s.store.Revisions(ctx, upTo.Ref)
	began := upTo.Change
	for _, r := range revisions {
		if r.Number >= upTo.Number {
			continue
		}
		if r.Spec == tree.Absent || !has(r.Spec) {
			break
		}
		began = r.Change
	}
	return began, err
}

// sharedList is a list of an object that documents add to.
type sharedList struct {
	object plan.ObjectRef
	field  string
}

func additions(desired plan.Desired) map[sharedList]tree.Value {
	wanted := map[sharedList]tree.Value{}
	for _, fieldEdit := range desired.Fields {
		if fieldEdit.Adds {
			wanted[sharedList{fieldEdit.Object, fieldEdit.Field.String()}] = fieldEdit.Value
		}
	}
	return wanted
}

// due reports whether a document would now add something else than it has.
func due(ref document.Ref, desired plan.Desired, ledgers map[plan.ObjectRef]plan.Ledger) bool {
	added := map[sharedList]tree.Value{}
	for object, ledger := range ledgers {
		for _, record := range ledger.Fields {
			if items := record.AddedBy(ref); items != nil {
				added[sharedList{object, record.Field.String()}] = tree.Of(items)
			}
		}
	}
	return !maps.Equal(additions(desired), added)
}

// errOvertaken is for a renewal that waited for its turn while someone edited the document.
var errOvertaken = errors.New("the document has changed")

func (s *Service) stillDue(ctx context.Context, r renewal) error {
	holdings, err := s.History.Holdings(ctx, r.cluster)
	if err != nil {
		return err
	}
	cluster, err := s.Planner.Snapshot(r.cluster)
	if err != nil {
		return err
	}
	desired, err := s.Planner.Want(r.of.Ref, r.of.Spec, cluster, s.now())
	if err == nil && (!slices.Contains(holdings.Documents, r.of) || !due(r.of.Ref, desired, holdings.Ledgers)) {
		return errOvertaken
	}
	return err
}
