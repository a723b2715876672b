package change

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// The refusals of a cluster's rules. Each is also a *fault.Error.
var (
	ErrTicket = fault.New(fault.Invalid, "Give the link to this change's ticket, starting with https://.")
	ErrFrozen = fault.New(fault.Conflict, "This change is disruptive, and a freeze is in force. Wait for its end, or break glass with a reason.")
)

const maxTicket = 500

// checkGates notes what the cluster's rules ask of this change. They are the rules as they stand, not as the change would have them.
func (t *clusterPlan) checkGates() error {
	if !t.needsCluster() && !t.manifests.given() || t.renewing {
		return nil
	}
	// An export needs them too: it makes a revision, which Berth may later act on.
	if rules := t.backend.Snapshot().Settings; t.needsCluster() {
		t.target.Gates.Approval, t.target.Gates.Ticket = rules.RequireApproval, rules.RequireTicket
	}
	for _, held := range t.holdings.Documents {
		desired, err := t.want(held.Ref, held.Spec, t.before, t.at)
		if err != nil {
			return err
		}
		if desired.Freezes != nil && desired.Freezes(t.target.Impact) {
			f := t.target.Findings.Add(plan.Warning, "frozen", "This change is disruptive, and the freeze %s is in force.", held.Name)
			t.target.Gates.Freeze = t.needsCluster()
			if t.target.Gates.Freeze {
				f.Message += " Applying it takes breaking glass."
			}
		}
	}
	return nil
}

// MayChange says why an actor may not apply or approve a plan.
func (s *Service) MayChange(actor auth.Actor, p plan.Plan) error {
	switch {
	case !actor.CanEdit():
		return actor.MustEdit()
	case s.config.ReadOnly && s.writesDirectly(p):
		return fault.New(fault.Forbidden, "Berth was started with --read-only, so it applies nothing. Export the change instead (--export).")
	case actor.Role != auth.Admin && actor != auth.Berth && slices.ContainsFunc(p.Edits, s.isSetting):
		return fault.New(fault.Forbidden, "Only an admin may change what Berth knows about a cluster.")
	default:
		return s.MayDiscuss(actor, p)
	}
}

// MayDiscuss says why an actor may not comment on a plan's change, review it or stop it. That is for the editors of its clusters.
func (s *Service) MayDiscuss(actor auth.Actor, p plan.Plan) error {
	if err := actor.MustEdit(); err != nil {
		return err
	}
	for _, cluster := range s.Snapshots() {
		// A new revision is every one of its clusters' business, also of those that it is not written to now.
		revises := func(e plan.Edit) bool {
			return e.Spec != e.Previous && (appliesTo(e, cluster.Cluster) || len(objections(e.Previous, cluster)) == 0)
		}
		if (slices.Contains(p.Clusters(), cluster.Cluster) || slices.ContainsFunc(p.Edits, revises)) && !actor.MayEditIn(cluster.Settings.LabelSet()) {
			return fault.New(fault.Forbidden, "%s may change only clusters where %s, and this change concerns %s. Ask someone who may.",
				actor.Name, actor.Scope, cluster.Cluster)
		}
	}
	return nil
}

// writesDirectly reports whether a plan is more than exports and Berth's own settings.
func (s *Service) writesDirectly(p plan.Plan) bool {
	return slices.ContainsFunc(p.Edits, func(e plan.Edit) bool { return !s.isSetting(e) }) &&
		slices.ContainsFunc(p.Targets, func(t plan.Target) bool { return !t.Export })
}

// MayBreakGlass reports whether an actor may go past a plan's approvals and freezes.
func (s *Service) MayBreakGlass(actor auth.Actor, p plan.Plan) bool {
	forbids := func(cluster *snapshot.Snapshot) bool {
		return !cluster.Settings.EditorsBreakGlass &&
			slices.ContainsFunc(p.Targets, func(t plan.Target) bool { return t.Cluster == cluster.Cluster && (t.Gates.Approval || t.Gates.Freeze) })
	}
	return actor.Role == auth.Admin || actor.CanEdit() && !slices.ContainsFunc(s.Snapshots(), forbids)
}

// clearance is how a change gets past its gates.
type clearance struct {
	Ticket string `json:"ticket,omitempty"`
	// Glass is the reason for breaking it.
	Glass string `json:"glass,omitempty"`
	// Waits is set if a second editor has to approve.
	Waits bool `json:"waits,omitempty"`
	// Requester has what is needed to tell that an approver is someone else.
	Requester requester `json:"requester,omitzero"`
}

type requester struct {
	Name  string   `json:"name"`
	Via   auth.Via `json:"via"`
	Owner string   `json:"owner,omitempty"`
}

func requesterOf(actor auth.Actor) requester { return requester{actor.Name, actor.Via, actor.Owner} }

func (r requester) actor() auth.Actor { return auth.Actor{Name: r.Name, Via: r.Via, Owner: r.Owner} }

func (r requester) is(actor auth.Actor) bool { return r.Name != "" && actor.SamePerson(r.actor()) }

// clear decides on a plan's gates. Berth's own changes carry the go-ahead of the change that called for them.
func (s *Service) clear(actor auth.Actor, options ApplyOptions, gates plan.Gates, p plan.Plan) (clearance, error) {
	c := clearance{Ticket: strings.TrimSpace(options.Ticket), Requester: requesterOf(actor)}
	if gates.Approval || gates.Freeze { // Glass that nothing stands behind is not broken.
		c.Glass = strings.TrimSpace(options.BreakGlass)
	}
	link, err := url.Parse(c.Ticket)
	switch {
	case actor == auth.Berth:
		return c, nil
	case c.Ticket != "" && (err != nil || link.Scheme != "https" && link.Scheme != "http" || link.Host == "" || len(c.Ticket) > maxTicket):
		return c, ErrTicket
	case utf8.RuneCountInString(c.Glass) > MaxReason:
		return c, ErrReason
	case c.Glass != "" && !s.MayBreakGlass(actor, p):
		return c, fault.New(fault.Forbidden, "Only an admin may break glass in %s. Ask one, or send the change for approval.", words.And(p.Clusters()))
	case c.Glass != "": // An incident has no ticket yet.
		return c, nil
	case gates.Freeze:
		return c, ErrFrozen
	case gates.Ticket && c.Ticket == "":
		return c, ErrTicket
	}
	c.Waits = gates.Approval
	if gates.Review && !c.Waits {
		c.Glass = "It loosens the rules for changes to " + words.And(p.Clusters()) + "."
	}
	return c, nil
}
