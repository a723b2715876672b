package change

import (
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"k8s.io/utils/ptr"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/words"
)

// MaxReason is the most characters that a reason may have.
const MaxReason = 2000

const maxSoak = 7 * 24 * time.Hour

// ApplyOptions is a person's go-ahead for a proposal.
type ApplyOptions struct {
	Reason string
	// Fingerprint, if set, is that of the plan they reviewed. No plan that writes anything else, or does more, is applied.
	Fingerprint string
	// Acknowledged are the codes of the warnings that they have read, unless AcknowledgeAll is set.
	Acknowledged   []string
	AcknowledgeAll bool
	// Typed are the phrases with which they pass the errors that can be passed.
	Typed []string
	// Waves order the clusters: each starts once the one before has settled, and stayed so for Soak.
	// Without one, a new change does not wait, and a resumed one waits as long as it did.
	Waves  [][]string
	Soak   *time.Duration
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
		"Give a reason of 1 to %d characters. History keeps it.", MaxReason)
	ErrUnacknowledged = fault.New(fault.Conflict, "The plan has warnings that are not acknowledged. Read them, and confirm.")
	ErrUnconfirmed    = fault.New(fault.Invalid, "This change destroys data, so nothing was applied. Type the name that the plan asks for, exactly.")
	ErrStale          = fault.New(fault.Conflict,
		"Something changed after this plan was made, so nothing was applied. Review the fresh plan.")
)

func (c ApplyOptions) covers(p plan.Plan) error {
	findings := p.Findings()
	errs, warnings := findings.Of(plan.Error), findings.Of(plan.Warning).Codes()
	reason, soak, stale := strings.TrimSpace(c.Reason), ptr.Deref(c.Soak, 0), c.outdatedBy(p)
	switch {
	case slices.Contains(errs.Codes(), planner.CodeUnavailable):
		return fault.New(fault.Unavailable, "%s", errs[slices.IndexFunc(errs, isUnavailable)].Message)
	case !p.Passable():
		return fault.New(fault.Invalid, "The plan has %s, so nothing was applied.", words.Count(len(errs), "error"))
	case slices.Contains(warnings, planner.CodeUnchecked):
		return fault.New(fault.Forbidden, "Berth lacks the permission to make this change; the plan names what to grant.")
	case stale != nil:
		return stale
	case len(errs.Unpassed(c.Typed)) > 0:
		return ErrUnconfirmed
	case soak < 0 || soak > maxSoak:
		return fault.New(fault.Invalid, "The wait between waves cannot be %s. Use from 0 to %s.", soak, words.Duration(maxSoak))
	case reason == "" || utf8.RuneCountInString(reason) > MaxReason:
		return ErrReason
	case !p.Empty() && !c.AcknowledgeAll &&
		slices.ContainsFunc(warnings, func(code string) bool { return !slices.Contains(c.Acknowledged, code) }):
		return ErrUnacknowledged
	default:
		return nil
	}
}

func isUnavailable(f plan.Finding) bool { return f.Code == planner.CodeUnavailable }

// outdatedBy says why a fresh plan is not the one that was reviewed.
func (c ApplyOptions) outdatedBy(fresh plan.Plan) error {
	if c.Fingerprint == "" {
		return nil
	}
	reviewed, extent := plan.ParseFingerprint(c.Fingerprint)
	if digest, _ := plan.ParseFingerprint(fresh.Fingerprint); digest != reviewed {
		return ErrStale
	}
	var news []string
	for _, t := range fresh.Targets {
		for _, sentence := range t.Beyond(extent) {
			if len(fresh.Targets) > 1 {
				sentence = t.Cluster + ": " + sentence
			}
			news = append(news, sentence)
		}
	}
	if len(news) == 0 {
		return nil
	}
	return variant{of: ErrStale, error: fault.New(fault.Conflict,
		"The plan now does more than the one that was reviewed, so nothing was applied. %s Review the fresh plan.", strings.Join(news, " "))}
}

// variant is a refusal in words of its own, which errors.Is still takes for a known one.
type variant struct {
	error
	of error
}

func (v variant) Unwrap() []error { return []error{v.error, v.of} }
