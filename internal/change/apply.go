package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

// MaxReason is the most characters that a reason may have.
const MaxReason = 2000

// Consent is a person's go-ahead for a proposal.
type Consent struct {
	Reason string
	// Fingerprint, if set, is that of the plan they reviewed. No other plan is applied.
	Fingerprint string
	// Acknowledged are the codes of the warnings that they have read, unless AcknowledgeAll is set.
	Acknowledged   []string
	AcknowledgeAll bool
	// Typed are the phrases with which they pass the errors that can be passed.
	Typed []string
	// Key, if set, makes a repeat of the request return the same change instead of making another.
	Key string
}

// The refusals that a review page shows beside a field of its own. Each is also a *fault.Error.
var (
	ErrReason = fault.New(fault.Invalid,
		"Give a reason of 1 to %d characters. It is kept in history for whoever asks why.", MaxReason)
	ErrUnacknowledged = fault.New(fault.Conflict, "The plan has warnings that are not acknowledged. Read them, and confirm.")
	ErrUnconfirmed    = fault.New(fault.Invalid, "This change destroys data, so nothing was applied. Type the name that the plan asks for, exactly.")
	ErrStale          = fault.New(fault.Conflict,
		"Something changed after this plan was made, so nothing was applied. Review the fresh plan.")
)

// Apply plans a proposal and carries the plan out. It returns once the clusters are written, not rolled.
//
// An error means that nothing was recorded or written; the plan, if there is one, tells why. A plan that
// changes nothing gives a zero Change. Otherwise the change's status tells how the writes went.
func (s *Service) Apply(ctx context.Context, actor auth.Actor, p Proposal, consent Consent) (Change, plan.Plan, error) {
	if err := actor.MustEdit(); err != nil {
		return Change{}, plan.Plan{}, err
	}
	if s.config.ReadOnly {
		return Change{}, plan.Plan{}, fault.New(fault.Forbidden, "Berth was started with --read-only. It plans, and applies nothing.")
	}
	done, err := s.takeTurn(ctx)
	if err != nil {
		return Change{}, plan.Plan{}, err
	}
	defer done()
	if repeated, err := s.ChangeWithKey(ctx, consent.Key); err != nil || repeated.ID != 0 {
		return repeated, repeated.Plan(), err
	}

	unsettled, err := s.settleAll(ctx)
	if err != nil {
		return Change{}, plan.Plan{}, err
	}
	d, err := s.draft(ctx, p)
	if err != nil {
		return Change{}, plan.Plan{}, err
	}
	if actor.Role != auth.Admin && slices.ContainsFunc(d.Edits, s.isSetting) {
		return Change{}, plan.Plan{}, fault.New(fault.Forbidden, "Only an admin may change what Berth knows about a cluster.")
	}
	if err := consent.covers(d.Plan); err != nil || d.Empty() && p.renewal == nil {
		return Change{}, d.Plan, err
	}
	if err := clearOf(unsettled, d.Plan); err != nil {
		return Change{}, d.Plan, err
	}

	// From here on the change is seen through, even if the person who asked has gone.
	ctx = context.WithoutCancel(ctx)
	c, err := s.recordIntent(ctx, actor, p, consent, d)
	if err != nil {
		return Change{}, d.Plan, fmt.Errorf("record the intent, so the cluster was not touched: %w", err)
	}
	for _, target := range d.Targets {
		if err := s.write(ctx, c, target.Cluster, d.steps[target.Cluster]); err != nil {
			// The intent stands, so the outcome is settled against the cluster later.
			s.config.Log.Error("change left unsettled", "change", c.ID, "cluster", target.Cluster, "error", err)
		}
	}
	if latest, err := s.Change(ctx, c.ID); err == nil {
		c = latest
	}
	return c, d.Plan, nil
}

func (c Consent) covers(p plan.Plan) error {
	findings := p.Findings()
	errs, warnings := findings.Of(plan.Error), findings.Of(plan.Warning).Codes()
	switch reason := strings.TrimSpace(c.Reason); {
	case slices.Contains(errs.Codes(), codeUnavailable):
		return fault.New(fault.Unavailable, "%s", errs[slices.IndexFunc(errs, isUnavailable)].Message)
	case !p.Passable():
		return fault.New(fault.Invalid, "The plan has %s, so nothing was applied.", words.Count(len(errs), "error"))
	case slices.Contains(warnings, codeUnchecked):
		return fault.New(fault.Forbidden, "Berth lacks the permission to make this change; the plan names what to grant.")
	case c.Fingerprint != "" && c.Fingerprint != p.Fingerprint:
		return ErrStale
	case len(errs.Unpassed(c.Typed)) > 0:
		return ErrUnconfirmed
	case reason == "" || utf8.RuneCountInString(reason) > MaxReason:
		return ErrReason
	case !p.Empty() && !c.AcknowledgeAll &&
		slices.ContainsFunc(warnings, func(code string) bool { return !slices.Contains(c.Acknowledged, code) }):
		return ErrUnacknowledged
	default:
		return nil
	}
}

func isUnavailable(f plan.Finding) bool { return f.Code == codeUnavailable }

func (s *Service) recordIntent(ctx context.Context, actor auth.Actor, p Proposal, consent Consent, d draft) (c Change, err error) {
	body := intent{Reason: strings.TrimSpace(consent.Reason), Via: actor.Via, Reverts: p.Revert, Plan: d.Plan, Steps: d.steps}
	body.Typed = d.Findings().Phrases()
	if p.renewal != nil {
		body.CausedBy = p.renewal.of.Change
	} else if p.undoKind != "" {
		body.CausedBy = p.Revert
	}
	now := s.now()
	err = s.store.Update(ctx, func(tx store.Tx) error {
		last, err := tx.LastChange(ctx)
		if err != nil {
			return err
		}
		c = body.change(last+1, actor.Name, now)
		for _, target := range d.Targets {
			if err := tx.PutWatch(ctx, store.Watch{Change: c.ID, Cluster: target.Cluster}); err != nil {
				return err
			}
		}
		return tx.Append(ctx, now, store.Event{Type: eventIntent, Actor: actor.Name, Change: c.ID, Key: consent.Key, Body: tree.Of(body)})
	})
	return c, err
}

// write carries a change out in one cluster, and stops at the first object that fails.
func (s *Service) write(ctx context.Context, c Change, cluster string, steps []step) error {
	backend, err := s.backend(cluster)
	if err != nil {
		return err
	}
	var (
		written []step
		failure error
	)
	for _, step := range steps {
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
		err := tx.Append(ctx, s.now(), store.Event{Type: eventOutcome, Actor: c.Actor, Change: c.ID, Body: tree.Of(result)})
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
			errs = append(errs, tx.PutLedger(ctx, cluster, step.Ledger))
		}
		for _, edit := range c.Documents {
			revision := store.Revision{Ref: edit.Ref, Number: edit.Revision, Change: c.ID, Spec: edit.Spec}
			errs = append(errs, tx.AddRevision(ctx, revision))
			if appliesTo(edit, cluster) {
				errs = append(errs, tx.Hold(ctx, cluster, revision))
			} else if result.Status == Applied { // After a partial removal it is kept, to be removed again.
				errs = append(errs, tx.Release(ctx, cluster, edit.Ref))
			}
		}
		return errors.Join(errs...)
	})
}
