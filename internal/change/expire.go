package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/words"
)

// Temporary is a document that has an end.
type Temporary struct {
	Document document.Ref `json:"document"`
	Expires  time.Time    `json:"expires"`
	// Change is the one that set the end.
	Change int64 `json:"change"`
	// Cluster is set if the document has moved on, and this cluster still has the temporary revision.
	Cluster string `json:"cluster,omitempty"`
	// Stopped says why Berth has not ended it by itself, and waits for an editor to.
	Stopped string `json:"stopped,omitempty"`

	revision document.Revision
	holders  []string
}

func (t Temporary) key(what string) string {
	return strings.TrimSuffix(fmt.Sprintf("berth/%s/%s/%d/%s", what, t.Document, t.revision.Number, t.Cluster), "/")
}

// forgetUnserved is how long after its end Berth goes on listing what a cluster that it no longer serves may still have.
const forgetUnserved = 30 * 24 * time.Hour

// Temporaries lists them, the first to end first.
func (v View) Temporaries() ([]Temporary, error) {
	all, err := v.service.temporaries(v.ctx)
	for i, t := range all {
		all[i].revision = document.Revision{}
		all[i].Change, err = v.service.changeThatSetEnd(v.ctx, t)
		if err != nil {
			return nil, err
		}
	}
	return seen(v, all), err
}

func (s *Service) changeThatSetEnd(ctx context.Context, t Temporary) (int64, error) {
	return s.changeThatBegan(ctx, t.revision, func(spec tree.Value) bool { return document.TargetOf(spec).End().Equal(t.Expires) })
}

// temporaries leaves Change out: finding it reads all of a document's revisions, and expireAll looks every few seconds.
func (s *Service) temporaries(ctx context.Context) (all []Temporary, err error) {
	latest, err := s.store.LatestRevisions(ctx)
	holdings, holdingsErr := s.store.TemporaryHoldings(ctx)
	open, openErr := history.ReadOpen(ctx, s.store.Reader)
	unsettled, unsettledErr := history.ReadUnsettled(ctx, s.store.Reader)
	if err := errors.Join(err, holdingsErr, openErr, unsettledErr); err != nil {
		return nil, err
	}
	of := func(r document.Revision) Temporary {
		return Temporary{Document: r.Ref, Expires: document.TargetOf(r.Spec).End(), revision: r}
	}
	for _, r := range latest {
		if document.Expires.Get(r.Spec) != tree.Absent {
			all = append(all, of(r))
		}
	}
	for _, h := range holdings {
		t := of(h.Revision)
		current := slices.IndexFunc(all, func(other Temporary) bool { return other.Document == h.Ref && other.Cluster == "" })
		coming := slices.ContainsFunc(slices.Concat(open, unsettled), func(c history.Change) bool {
			target := c.In(h.Cluster)
			due := target.Awaited() || target.Status == history.Applying || target.Status == history.Waiting && c.Recorded()
			return due && c.HasEdit(h.Ref) && s.Planner.Serves(h.Cluster)
		})
		switch {
		case current >= 0:
			all[current].holders = append(all[current].holders, h.Cluster)
		case !coming && (s.Planner.Serves(h.Cluster) || s.now().Sub(t.Expires) < forgetUnserved):
			t.Cluster, t.holders = h.Cluster, []string{h.Cluster}
			all = append(all, t)
		}
	}
	for i, t := range all {
		c, err := s.History.ChangeWithKey(ctx, t.key("overdue"))
		if err != nil {
			return nil, err
		}
		all[i].Stopped = c.Overdue
		if len(t.holders) > 0 && !slices.ContainsFunc(t.holders, s.Planner.Serves) {
			all[i].Stopped = "Berth no longer serves " + words.And(t.holders) + ", where it may still be in force. Start Berth with that context to end it."
		}
	}
	slices.SortStableFunc(all, func(a, b Temporary) int { return a.Expires.Compare(b.Expires) })
	return all, nil
}

// expireAll works from the documents alone, so an end that came while Berth was down is made up for.
func (s *Service) expireAll(ctx context.Context) error {
	now := s.now()
	// First, or a rollout that has outlived its end would stand in the way.
	if err := s.closeOverdue(ctx); err != nil {
		return err
	}
	all, err := s.temporaries(ctx)
	for _, t := range all {
		if t.Stopped == "" && !now.Before(t.Expires) {
			s.startErrand(ctx, "ending "+t.Document.String()+" "+t.Cluster, func() error { return s.expire(ctx, t) })
		}
	}
	return err
}

func (s *Service) expire(ctx context.Context, t Temporary) (err error) {
	t.Change, err = s.changeThatSetEnd(ctx, t)
	if err != nil {
		return err
	}
	why, err := s.end(ctx, t)
	switch code := fault.CodeOf(err); {
	case code == fault.Internal, err == nil && why == "":
		return err
	case err != nil:
		why = err.Error()
	}
	return s.store.Update(ctx, func(tx store.Tx) error {
		// An editor may have dealt with it in this very moment.
		latest, err := tx.LatestRevision(ctx, t.Document)
		held, heldErr := tx.Holdings(ctx, t.Cluster)
		if t.Cluster != "" {
			latest = planner.RevisionOf(held, t.Document)
		}
		if err != nil || heldErr != nil || latest.Number != t.revision.Number {
			return errors.Join(err, heldErr)
		}
		n := history.NewEvent(t.Change, auth.Berth.Name, history.Commented{Text: why, Overdue: true})
		n.Key = t.key("overdue")
		c := history.Change{ID: t.Change, Status: history.Applied, Actor: auth.Berth.Name, Reason: why}
		return errors.Join(s.History.Record(ctx, tx, n), s.History.Post(ctx, tx, c, "overdue", "%s has expired, and Berth needs an editor to end it.", t.Document))
	})
}

// end says why a document is for an editor to end. It says nothing if it has ended, or will be tried again.
func (s *Service) end(ctx context.Context, t Temporary) (why string, err error) {
	proposal := Proposal{End: t.Document, causedBy: t.Change, revisedBy: t.revision.Change, Cluster: t.Cluster, behind: t.Cluster != ""}
	p, err := s.Plan(ctx, proposal)
	if err != nil || p.Edits[0].Revision <= t.revision.Number || !proposal.behind && document.TargetOf(p.Edits[0].Previous).End().After(s.now()) {
		return "", err
	}
	proposal.Skip, err = s.outOfReach(ctx, p)
	if err != nil {
		return "", err
	}
	if len(proposal.Skip) > 0 {
		// The others do not wait for one that is gone for more than a moment. It is caught up once it is back.
		blipping := slices.ContainsFunc(proposal.Skip, func(name string) bool {
			away, lost := s.absence(name)
			return away && !lost
		})
		if blipping || len(proposal.Skip) == len(p.Targets) {
			return "", nil
		}
		p, err = s.Plan(ctx, proposal)
		if err != nil || slices.ContainsFunc(p.Findings(), isUnavailable) {
			return "", err
		}
	}
	if why, err := s.hesitation(ctx, t, p); why != "" || err != nil {
		return why, err
	}
	reason := fmt.Sprintf("%s expired on %s.", t.Document, words.UTC(t.Expires))
	if p.Edits[0].Spec != tree.Absent {
		reason = "The temporary edits of " + reason
	}
	missed := slices.DeleteFunc(slices.Clone(t.holders), func(name string) bool { return slices.Contains(p.Clusters(), name) })
	if len(missed) > 0 {
		reason += " It stays in force in " + words.And(missed) + ", which Berth cannot reach now."
	}
	c, again, err := s.persist(ctx, proposal, ApplyOptions{Reason: reason, Fingerprint: p.Fingerprint, AcknowledgeAll: true, Key: t.key("expire")})
	if !again && (c.Status == history.Failed || c.Status == history.Partial && proposal.behind) {
		return fmt.Sprintf("Change %d was to end it, and failed.", c.ID), nil
	}
	return "", err
}

// outOfReach names the clusters of a plan that cannot be written now.
func (s *Service) outOfReach(ctx context.Context, p plan.Plan) (clusters []string, err error) {
	unsettled, err := history.ReadUnsettled(ctx, s.store.Reader)
	for _, t := range p.Targets {
		hangs := slices.ContainsFunc(unsettled, func(c history.Change) bool {
			theirs := c.In(t.Cluster)
			return theirs.Status == history.Applying && s.now().Sub(theirs.Started) > blip
		})
		if hangs || slices.ContainsFunc(t.Findings, isUnavailable) {
			clusters = append(clusters, t.Cluster)
		}
	}
	return clusters, err
}

// hesitation says why ending a document is for a person to decide.
func (s *Service) hesitation(ctx context.Context, t Temporary, p plan.Plan) (string, error) {
	l, err := s.Planner.LifeOf(ctx, plan.Edit{Ref: t.Document, Revision: t.revision.Number, Unrevised: true}, 0)
	if err != nil {
		return "", err
	}
	for _, target := range p.Targets {
		for _, f := range target.Findings {
			if f.Severity == plan.Error || f.Code == "outside-edit" || f.Code == "frozen" {
				return target.Cluster + ": " + f.Message, nil
			}
		}
		if stranded := target.Impact.PodsStranded; len(stranded) > 0 {
			return fmt.Sprintf("Ending it would strand %s in %s.", words.And(stranded), target.Cluster), nil
		}
		if len(target.Adopts) > 0 && l.Base != tree.Absent {
			if had, err := s.everHad(ctx, target.Cluster, t.Document, l.Base); err != nil || !had {
				return fmt.Sprintf("Ending it would give %s an earlier revision that it never had.", target.Cluster), err
			}
		}
	}
	// Someone who replaces a whole document may have left its end in by oversight. A form asks.
	for _, c := range l.Passing {
		edit := c.Documents.Of(t.Document)
		if c.Actor != l.Passing[0].Actor && !edit.Amends && document.Expires.Set(edit.Spec, tree.Absent) != document.Expires.Set(edit.Previous, tree.Absent) {
			return fmt.Sprintf("Ending it would also undo what %s did to it in change %d.", c.Actor, c.ID), nil
		}
	}
	return "", nil
}

// everHad reports whether a cluster has had a document with a spec. A revision that was
// only exported, or written elsewhere, has not been through this cluster's approval.
func (s *Service) everHad(ctx context.Context, cluster string, ref document.Ref, spec tree.Value) (bool, error) {
	for c, err := range s.History.All(ctx, history.Filter{Cluster: cluster, Object: ref.String()}) {
		t, edit := c.In(cluster), c.Edit(ref)
		if err != nil || (t.Status == history.Applied || !t.Arrived.IsZero()) && edit.Spec == spec && edit.AppliesTo(cluster) {
			return err == nil, err
		}
	}
	return false, nil
}

// ending returns the edit that takes back what is temporary in a document.
func (s *Service) ending(ctx context.Context, ref document.Ref) ([]plan.Edit, error) {
	latest, err := s.store.LatestRevision(ctx, ref)
	if err != nil || document.Expires.Get(latest.Spec) == tree.Absent {
		return nil, cmp.Or(err, fault.New(fault.Conflict, "%s is not temporary, or has ended already.", ref))
	}
	l, err := s.Planner.LifeOf(ctx, planner.Unrevised(latest), 0)
	return []plan.Edit{{Ref: ref, Revision: latest.Number + 1, Spec: l.Lasting, Previous: latest.Spec, Amends: true, Ends: true}}, err
}

// lateEnding returns the edit that has ended a document, for a cluster that it did not reach.
func (s *Service) lateEnding(ctx context.Context, cluster string, ref document.Ref) ([]plan.Edit, error) {
	held, err := s.store.Holdings(ctx, cluster)
	if err != nil {
		return nil, err
	}
	revisions, err := s.store.Revisions(ctx, ref)
	if err != nil {
		return nil, err
	}
	if i := slices.Index(revisions, planner.RevisionOf(held, ref)); i > 0 {
		c, err := s.History.Change(ctx, revisions[i-1].Change)
		if err != nil || c.Edit(ref).Ends {
			edit := planner.Unrevised(revisions[i-1])
			edit.Amends, edit.Ends = true, true
			return []plan.Edit{edit}, err
		}
	}
	return nil, fault.New(fault.Conflict, "%s has missed a later revision of %s. Bring it up to date on the fleet page.", cluster, ref)
}
