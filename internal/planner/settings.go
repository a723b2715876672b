package planner

import (
	"context"
	"slices"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
)

// configures reports whether an edit is of this cluster's own settings.
func (t *clusterPlan) configures(edit plan.Edit) bool {
	return t.IsSetting(edit) && edit.Name == t.target.Cluster
}

// needsCluster is false if only Berth's own settings change. Those can be edited while the cluster is down.
func (t *clusterPlan) needsCluster() bool {
	return slices.ContainsFunc(t.edits, func(e plan.Edit) bool {
		return !t.IsSetting(e) && (e.AppliesTo(t.target.Cluster) || t.holdings.Has(e.Ref))
	})
}

// diffSettings gives the cluster's settings a diff of their own, since they set nothing in it.
func (t *clusterPlan) diffSettings(ctx context.Context) error {
	i := slices.IndexFunc(t.edits, t.configures)
	if i < 0 {
		return nil
	}
	edit := t.edits[i]
	body := func(spec tree.Value) tree.Value {
		return tree.Member("spec").Set("{}", document.Target{Expires: document.TargetOf(spec).Expires}.Into(spec))
	}
	ref := plan.ObjectRef{Kind: edit.Kind, Name: edit.Name}
	t.target.Changes = plan.Changes(ref, body(edit.Previous), body(edit.Spec))
	t.checkLoosening(t.source.Snapshot().Settings, t.before.Settings)
	if i := slices.IndexFunc(t.endings, t.configures); i >= 0 {
		t.noteReturns(edit, plan.Changes(ref, body(edit.Spec), body(t.endings[i].Spec)))
	}

	before, err := t.Records.Pending(ctx, t.source.Snapshot())
	if err != nil {
		return err
	}
	after, err := t.Records.Pending(ctx, t.before)
	details := lists.Pick(after, func(d Difference) (string, bool) {
		return d.Document.String() + ": " + d.Why, !slices.Contains(before, d) && !t.edits.Has(d.Document)
	})
	t.target.Findings.List(details, plan.Info, "assignment-changes",
		"The cluster will match different documents. The fleet page then shows what to apply; Berth does not apply it by itself.")
	return err
}

// checkLoosening has a second person look at a change that would otherwise let an admin go past the rules unseen.
func (t *clusterPlan) checkLoosening(was, will snapshot.Settings) {
	t.target.Gates.Review = was.RequireApproval && (!will.RequireApproval || will.EditorsBreakGlass && !was.EditorsBreakGlass) ||
		was.RequireTicket && !will.RequireTicket
	if t.target.Gates.Review {
		t.target.Findings.Add(plan.Info, "loosens-rules",
			"This loosens the rules for changes to %s. It counts as a break-glass change, and stays in the inbox until another editor reviews it.", t.target.Cluster)
	}
}

// CodeUnavailable is of the error that a cluster's being out of reach gives a plan.
const CodeUnavailable = "cluster-unavailable"

// checkAccess reports whether anything can be planned in the cluster.
func (t *clusterPlan) checkAccess() bool {
	name, health := t.target.Cluster, t.before.Health
	switch {
	case health.State == snapshot.Loading:
		t.target.Findings.Add(plan.Error, CodeUnavailable, "%s is still loading. Try again in a moment.", name)
	case health.State != snapshot.Live:
		t.target.Findings.Add(plan.Error, CodeUnavailable,
			"%s cannot be reached, so nothing can be planned or applied there. Try again once it is back. (%s)", name, health.Problem)
	}
	return !t.blocked()
}

// checkMode comes last, so that a cluster that Berth may not write to still gets its preview.
func (t *clusterPlan) checkMode() {
	if mode := t.before.Settings.Mode; t.needsCluster() && mode == snapshot.Observe {
		t.target.Findings.Add(plan.Error, "mode", "%s is in %s mode, so Berth writes nothing to it. An admin can change that in its settings.",
			t.target.Cluster, mode)
	}
}

// checkGates notes what the cluster's rules ask of this change. They are the rules as they stand, not as the change would have them.
func (t *clusterPlan) checkGates() error {
	if !t.needsCluster() && !t.manifests.given() || t.renewing {
		return nil
	}
	// An export needs them too: it makes a revision, which Berth may later act on.
	if rules := t.source.Snapshot().Settings; t.needsCluster() {
		t.target.Gates.Approval, t.target.Gates.Ticket = rules.RequireApproval, rules.RequireTicket
	}
	for _, held := range t.holdings.Documents {
		desired, err := t.Want(held.Ref, held.Spec, t.before, t.at)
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
