package change

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

// MaxReason is the most characters that a reason may have.
const MaxReason = 2000

const maxSoak = 7 * 24 * time.Hour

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
	// Waves order the clusters: each starts once the one before has settled, and stayed so for Soak.
	Waves  [][]string
	Soak   time.Duration
	Ticket string
	// BreakGlass is the reason to go past an approval or a freeze.
	BreakGlass string
	// Key, if set, makes a repeat of the request return the same change instead of making another.
	Key string
	// Request, if set, stands for all that was asked, so that a key that is used again for something else is refused.
	Request string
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
	if err := s.mayChange(actor, plan.Plan{}); err != nil {
		return Change{}, plan.Plan{}, err
	}
	if len(p.Manifests.Next)+len(p.Manifests.Base) > 0 {
		return Change{}, plan.Plan{}, fault.New(fault.Invalid,
			"Berth plans plain manifests, and leaves applying them to the tool that owns them. To make the change through Berth, write a document.")
	}
	done, err := s.takeTurn(ctx)
	if err != nil {
		return Change{}, plan.Plan{}, err
	}
	defer done()
	if consent.Key != "" && actor != auth.Berth {
		consent.Key = "by/" + actor.Name + "/" + consent.Key // No one's keys are anyone else's, or Berth's own.
	}
	if repeated, err := s.ChangeWithKey(ctx, consent.Key); err != nil || repeated.ID != 0 {
		if err == nil && p.Resume != repeated.ID && repeated.request != consent.Request {
			return Change{}, plan.Plan{}, fault.New(fault.Conflict, "That idempotency key made change %d, from another request. Use a new key.", repeated.ID)
		}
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
	if err := s.mayChange(actor, d.Plan); err != nil {
		return Change{}, plan.Plan{}, err
	}
	if err := consent.covers(d.Plan); err != nil || d.Empty() && p.renewal == nil && p.Resume == 0 {
		return Change{}, d.Plan, err
	}
	if err := cmp.Or(clearOf(unsettled, d.Plan), s.clearOfOpen(ctx, p, d.Edits)); err != nil {
		return Change{}, d.Plan, err
	}

	// From here on the change is seen through, even if the person who asked has gone.
	ctx, id := context.WithoutCancel(ctx), p.Resume
	if id != 0 {
		err = s.resume(ctx, actor, p, consent, d)
	} else {
		id, err = s.begin(ctx, actor, p, consent, d)
	}
	if err != nil {
		return Change{}, d.Plan, err
	}
	c, err := s.Change(ctx, id)
	if err != nil {
		s.config.Log.Error("change made, and not read back", "change", id, "error", err)
		c = Change{ID: id, Status: Applying}
	}
	return c, d.Plan, nil
}

func (c Consent) covers(p plan.Plan) error {
	findings := p.Findings()
	errs, warnings := findings.Of(plan.Error), findings.Of(plan.Warning).Codes()
	switch reason := strings.TrimSpace(c.Reason); {
	case slices.Contains(errs.Codes(), CodeUnavailable):
		return fault.New(fault.Unavailable, "%s", errs[slices.IndexFunc(errs, isUnavailable)].Message)
	case !p.Passable():
		return fault.New(fault.Invalid, "The plan has %s, so nothing was applied.", words.Count(len(errs), "error"))
	case slices.Contains(warnings, codeUnchecked):
		return fault.New(fault.Forbidden, "Berth lacks the permission to make this change; the plan names what to grant.")
	case c.Fingerprint != "" && c.Fingerprint != p.Fingerprint:
		return ErrStale
	case len(errs.Unpassed(c.Typed)) > 0:
		return ErrUnconfirmed
	case c.Soak < 0 || c.Soak > maxSoak:
		return fault.New(fault.Invalid, "A wave cannot be given %s to prove itself. Use from 0 to %s.", c.Soak, words.Duration(maxSoak))
	case reason == "" || utf8.RuneCountInString(reason) > MaxReason:
		return ErrReason
	case !p.Empty() && !c.AcknowledgeAll &&
		slices.ContainsFunc(warnings, func(code string) bool { return !slices.Contains(c.Acknowledged, code) }):
		return ErrUnacknowledged
	default:
		return nil
	}
}

func isUnavailable(f plan.Finding) bool { return f.Code == CodeUnavailable }

// begin records a new change and, unless it has to wait, writes its first wave. It needs the turn.
func (s *Service) begin(ctx context.Context, actor auth.Actor, p Proposal, consent Consent, d draft) (id int64, err error) {
	body := intent{
		Reason: strings.TrimSpace(consent.Reason), Via: actor.Via, Reverts: p.Revert, CausedBy: p.cause(),
		Typed: d.Findings().Phrases(), Mend: p.Mend, Request: consent.Request, Plan: d.Plan, Steps: d.steps,
	}
	if body.clearance, err = s.clear(actor, consent, d.Gates(), d.Plan); err != nil {
		return 0, err
	}
	waves, err := s.arrange(consent.Waves, d.Clusters())
	if err != nil {
		return 0, err
	}
	first := d.Clusters()
	if len(waves) > 1 {
		first, body.Waves, body.SoakSeconds = waves[0], waves, int64(consent.Soak.Seconds())
	}
	if err := s.noticeBefore(ctx, d); err != nil {
		return 0, err
	}
	if id, err = s.store.LastChange(ctx); err != nil {
		return 0, err
	}
	id++
	notes := []note{{change: id, actor: actor.Name, key: consent.Key, event: eventIntent, body: tree.Of(body)}}
	if p.Revert != 0 { // Also while the revert waits for approval, what it is to undo goes no further.
		if reverted, err := s.Change(ctx, p.Revert); err != nil {
			return 0, err
		} else if reverted.Stage.Open() {
			notes = append(notes, staged{Stage: Cancelled, Why: fmt.Sprintf("Change %d reverts it.", id)}.note(p.Revert, actor))
		}
	}
	if body.Waits {
		return id, s.recordNow(ctx, notes...)
	}
	return id, s.carryOut(ctx, id, first, d, notes...)
}
