package change

import (
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// The refusals of a cluster's rules. Each is also a *fault.Error.
var (
	ErrTicket = fault.New(fault.Invalid, "Give the link to this change's ticket, starting with https://.")
	ErrFrozen = fault.New(fault.Conflict, "This change is disruptive, and a freeze is in force. Wait for its end, or break glass with a reason.")
)

const maxTicket = 500

// MayChange says why an actor may not apply or approve a plan.
func (s *Service) MayChange(actor auth.Actor, p plan.Plan) error {
	switch {
	case !actor.CanEdit():
		return actor.MustEdit()
	case s.Planner.Alone:
		return fault.New(fault.Forbidden, "berth ui applies nothing, and keeps no history. Commit the export, or make the change through berth serve.")
	case s.Planner.ReadOnly && s.writesDirectly(p):
		return fault.New(fault.Forbidden, "Berth was started with --read-only, so it applies nothing. Export the change instead (--export).")
	case actor.Role != auth.Admin && actor != auth.Berth && slices.ContainsFunc(p.Edits, s.Planner.IsSetting):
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
	for _, cluster := range s.Planner.Snapshots() {
		// A new revision is every one of its clusters' business, also of those that it is not written to now.
		revises := func(e plan.Edit) bool {
			return e.Spec != e.Previous && (e.AppliesTo(cluster.Cluster) || len(planner.Objections(e.Previous, cluster)) == 0)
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
	return slices.ContainsFunc(p.Edits, func(e plan.Edit) bool { return !s.Planner.IsSetting(e) }) &&
		slices.ContainsFunc(p.Targets, func(t plan.Target) bool { return !t.Export })
}

// MayBreakGlass reports whether an actor may go past a plan's approvals and freezes.
func (s *Service) MayBreakGlass(actor auth.Actor, p plan.Plan) bool {
	forbids := func(cluster *snapshot.Snapshot) bool {
		return !cluster.Settings.EditorsBreakGlass &&
			slices.ContainsFunc(p.Targets, func(t plan.Target) bool { return t.Cluster == cluster.Cluster && (t.Gates.Approval || t.Gates.Freeze) })
	}
	return actor.Role == auth.Admin || actor.CanEdit() && !slices.ContainsFunc(s.Planner.Snapshots(), forbids)
}

// clear decides on a plan's gates. Berth's own changes carry the go-ahead of the change that called for them.
func (s *Service) clear(actor auth.Actor, options ApplyOptions, gates plan.Gates, p plan.Plan) (history.Clearance, error) {
	c := history.Clearance{Ticket: strings.TrimSpace(options.Ticket), Requester: history.RequesterOf(actor)}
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
