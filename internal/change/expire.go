package change

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/tree"
	"github.com/berth-dev/berth/internal/words"
)

// Temporary is a document that has an end.
type Temporary struct {
	Document document.Ref `json:"document"`
	Expires  time.Time    `json:"expires"`
	Change   int64        `json:"change"`
	// Stopped says why Berth has not ended it by itself, and waits for an editor to.
	Stopped string `json:"stopped,omitempty"`

	revision int
}

func (t Temporary) key(what string) string {
	return fmt.Sprintf("berth/%s/%s/%d", what, t.Document, t.revision)
}

// Temporaries lists them, the first to end first.
func (s *Service) Temporaries(ctx context.Context) (all []Temporary, err error) {
	latest, err := s.store.LatestRevisions(ctx)
	for _, r := range latest {
		t := Temporary{Document: r.Ref, Expires: document.TargetOf(r.Spec).End(), Change: r.Change, revision: r.Number}
		if t.Expires.IsZero() {
			continue
		}
		if c, err := s.ChangeWithKey(ctx, t.key("overdue")); err != nil {
			return nil, err
		} else if c.ID != 0 {
			t.Stopped = c.overdue
		}
		all = append(all, t)
	}
	slices.SortStableFunc(all, func(a, b Temporary) int { return a.Expires.Compare(b.Expires) })
	return all, err
}

// ending returns the edit that ends a temporary document: back to its last lasting revision, or away. It also
// lists the revisions that this takes back.
func (s *Service) ending(ctx context.Context, ref document.Ref) (plan.Edit, []store.Revision, error) {
	revisions, err := s.store.Revisions(ctx, ref)
	lasting := slices.IndexFunc(append(revisions, store.Revision{}), func(r store.Revision) bool { return document.TargetOf(r.Spec).Expires == "" })
	if err != nil || lasting == 0 {
		return plan.Edit{}, nil, cmp.Or(err, fault.New(fault.Conflict, "%s is not temporary, or has ended already.", ref))
	}
	edit := plan.Edit{Ref: ref, Revision: revisions[0].Number + 1, Previous: revisions[0].Spec}
	if lasting < len(revisions) {
		edit.Spec = revisions[lasting].Spec
	}
	return edit, revisions[:lasting], nil
}

// expireAll works from the documents alone, so an end that came while Berth was down is made up for.
func (s *Service) expireAll(ctx context.Context) error {
	all, err := s.Temporaries(ctx)
	for _, t := range all {
		if t.Stopped == "" && !s.now().Before(t.Expires) {
			err = errors.Join(err, s.expire(ctx, t))
		}
	}
	return err
}

func (s *Service) expire(ctx context.Context, t Temporary) error {
	proposal := Proposal{End: t.Document, endOf: t.Change}
	p, err := s.Plan(ctx, proposal)
	if err != nil || slices.ContainsFunc(p.Findings(), isUnavailable) {
		return err // It is tried again once the cluster is back.
	}
	why, err := s.hesitation(ctx, t, p)
	if err != nil {
		return err
	}
	if why == "" {
		reason := fmt.Sprintf("%s expired on %s.", t.Document, words.UTC(t.Expires))
		c, _, err := s.Apply(ctx, auth.Berth, proposal, Consent{Reason: reason, Fingerprint: p.Fingerprint, AcknowledgeAll: true, Key: t.key("expire")})
		switch code := fault.CodeOf(err); {
		case errors.Is(err, ErrStale), code == fault.Unavailable, err == nil && c.Status != Failed:
			return nil
		case code == fault.Internal:
			return err
		case err != nil:
			why = err.Error()
		default:
			why = fmt.Sprintf("Change %d was to end it, and failed.", c.ID)
		}
	}
	return s.store.Update(ctx, func(tx store.Tx) error {
		n := note{change: t.Change, actor: auth.Berth.Name, key: t.key("overdue"), event: eventComment, body: tree.Of(commented{Text: why, Overdue: true})}
		c := Change{ID: t.Change, Status: Applied, Actor: auth.Berth.Name, Reason: why}
		return errors.Join(s.record(ctx, tx, n), s.post(ctx, tx, c, "overdue", "%s has expired, and Berth needs an editor to end it.", t.Document))
	})
}

// hesitation says why ending a document is for a person to decide.
func (s *Service) hesitation(ctx context.Context, t Temporary, p plan.Plan) (string, error) {
	for _, target := range p.Targets {
		for _, f := range target.Findings {
			if f.Severity == plan.Error || f.Code == "outside-edit" || f.Code == "frozen" {
				return target.Cluster + ": " + f.Message, nil
			}
		}
		if stranded := target.Impact.PodsStranded; len(stranded) > 0 {
			return fmt.Sprintf("Ending it would strand %s in %s.", words.And(stranded), target.Cluster), nil
		}
		if len(target.Adopts) > 0 {
			if had, err := s.everHad(ctx, target.Cluster, p.Edits[0]); err != nil || !had {
				return fmt.Sprintf("Ending it would give %s an earlier revision that it never had.", target.Cluster), err
			}
		}
	}
	_, taken, err := s.ending(ctx, t.Document)
	var first Change
	for _, r := range slices.Backward(taken) {
		c, err := s.Change(ctx, r.Change)
		if first.ID == 0 {
			first = c
		}
		lasting := func(spec tree.Value) tree.Value { return tree.Member("expires").Set(spec, tree.Absent) }
		if err != nil || c.Actor != first.Actor && lasting(r.Spec) != lasting(taken[len(taken)-1].Spec) {
			return fmt.Sprintf("Ending it would also undo what %s did to it in change %d.", c.Actor, c.ID), err
		}
	}
	return "", err
}

// everHad reports whether a cluster has had a document with an edit's spec. A revision that was
// only exported, or written elsewhere, has not been through this cluster's approval.
func (s *Service) everHad(ctx context.Context, cluster string, edit plan.Edit) (bool, error) {
	same := func(e plan.Edit) bool { return e.Ref == edit.Ref && e.Spec == edit.Spec && appliesTo(e, cluster) }
	for c, err := range s.All(ctx, Filter{Cluster: cluster, Object: edit.String()}) {
		if t := c.target(cluster); err != nil || (t.Status == Applied || !t.Arrived.IsZero()) && slices.ContainsFunc(c.Documents, same) {
			return err == nil, err
		}
	}
	return false, nil
}
