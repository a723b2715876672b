package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/planner"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/views"
)

func TestRequests(t *testing.T) {
	t.Parallel()
	s := newClocked(t, memory.Start(t))
	ctx := t.Context()
	for _, name := range []string{"dated", "again", "overtaken", "moved", "accept", "export", "revert", "departed"} {
		s.addPool(t, name)
	}
	s.propose(t, author, override("accept", "weight: 5"), because, history.Applied)
	reverted := s.propose(t, author, override("revert", "weight: 5"), because, history.Applied)
	s.configure(t, "requireApproval: true, labels: {env: prod}")
	// again has a request rejected, proposes it again, and returns the new one.
	again := func(t *testing.T, p change.Proposal, meanwhile func()) history.Change {
		c := s.propose(t, author, p, because, history.Waiting)
		Check(t, s.Changes.As(ctx, second).Reject(c.ID, "Not now"))
		meanwhile()
		s.as(t, auth.Editor).get(views.ChangePath(c.ID)).is(ok, "rejected by second").follow("Propose it again").confirm("Ask a second editor")
		return s.latest()
	}

	t.Run("a change is found on the day that it took effect", func(t *testing.T) {
		c := s.propose(t, author, override("dated", "weight: 1"), because, history.Waiting)
		s.pass(72 * time.Hour)
		Check(t, s.Changes.As(ctx, second).Approve(c.ID, ""))
		if applied := s.reread(t, c); !c.AppliedAt.IsZero() || applied.AppliedAt.Sub(applied.Time) < 72*time.Hour || !applied.Time.Equal(c.Time) {
			t.Errorf("it was asked for at %s and applied at %s", applied.Time, applied.AppliedAt)
		}
		auditor, day := s.as(t, auth.Auditor), s.now().Format(time.DateOnly)
		period := "?from=" + day + "&to=" + day
		auditor.get("/audit/report"+period).is(ok, "1 change", "PoolOverride/dated")
		auditor.get("/changes"+period+"&person=second").is(ok, "PoolOverride/dated")
		auditor.get("/changes/export"+period+"&format=csv").is(ok, "applied at", "PoolOverride/dated", day)
		auditor.get("/changes?to=" + c.Time.Format(time.DateOnly)).lacks("PoolOverride/dated")
	})

	t.Run("a withdrawn request is told from a rejected one", func(t *testing.T) {
		c := s.propose(t, author, override("dated", "weight: 2"), because, history.Waiting)
		Check(t, s.Changes.As(ctx, author).Reject(c.ID, ""))
		found := s.awaitChange(t, history.Filter{Outcome: "withdrawn"})
		if found.ID != c.ID || found.Status != history.Rejected || found.ClosedAs != history.Withdrawn || found.ClosedBy != author.Name {
			t.Errorf("got %s", tree.Of(found))
		}
	})

	t.Run("proposing it again leaves a later change alone", func(t *testing.T) {
		c := again(t, override("again", "weight: 1"), func() {
			Check(t, s.Changes.As(ctx, root).Approve(s.propose(t, second, override("again", "limits: {cpu: 9}"), because, history.Waiting).ID, ""))
		})
		Check(t, s.Changes.As(ctx, second).Approve(c.ID, ""))
		s.has(t, "again", "1", "weight")
		s.has(t, "again", `"9"`, "limits", "cpu")
	})

	t.Run("proposing it again names the outside edit that it overwrites", func(t *testing.T) {
		c := s.propose(t, author, override("overtaken", "weight: 1"), because, history.Waiting)
		Check(t, s.Changes.As(ctx, second).Reject(c.ID, "Not now"))
		s.kubectl(t, "overtaken", "spec: {weight: 7}")
		s.as(t, auth.Editor).get(views.ChangePath(c.ID)).follow("Propose it again").
			is(ok, fmt.Sprintf("Since change %d, kubectl has changed spec.weight of NodePool/overtaken. This change overwrites that.", c.ID))
	})

	t.Run("an edit over an outside value is not repeated once its document has moved on", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		ask := func(weight string) int64 {
			v.get("/pools/moved/edit").set("weight", weight).press("Review").confirm("Ask a second editor")
			return s.latest().ID
		}
		Check(t, s.Changes.As(ctx, second).Approve(ask("1"), ""))
		s.kubectl(t, "moved", "spec: {weight: 7}")
		rejected := ask("2")
		Check(t, s.Changes.As(ctx, second).Reject(rejected, "Not now"))
		Check(t, s.Changes.As(ctx, second).Approve(ask("3"), ""))
		v.get(views.ChangePath(rejected)).follow("Propose it again").is(http.StatusConflict, "spec.weight of NodePool/moved has been changed since")
	})

	t.Run("an acceptance stays one", func(t *testing.T) {
		s.kubectl(t, "accept", "spec: {weight: 6}")
		accept := &planner.ResolveDrift{Document: document.Ref{Kind: pool.KindName, Name: "accept"}, Accept: true}
		c := again(t, change.Proposal{Drift: accept, Cluster: clusterName}, func() {})
		if len(c.Targets[0].Accepts) != 1 || c.Plan().Writes() {
			t.Errorf("got %s", tree.Of(c))
		}
	})

	t.Run("an export stays one, and its button says so", func(t *testing.T) {
		export := override("export", "weight: 1")
		export.Export = true
		s.as(t, auth.Editor).get(views.ChangePath(again(t, export, func() {}).ID)).is(ok, "Approve and mark as exported").lacks("Approve and apply")
	})

	t.Run("a revert keeps its link", func(t *testing.T) {
		if c := again(t, change.Proposal{Revert: reverted.ID}, func() {}); c.Reverts != reverted.ID {
			t.Errorf("it reverts %d", c.Reverts)
		}
	})

	t.Run("a request from a disabled account is marked", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		asked := v.get("/pools/departed/edit").set("weight", "1").press("Review").confirm("Ask a second editor").lacks("still wanted")
		Check(t, s.Accounts.SetDisabled(ctx, auth.CommandLine, s.latest().Actor, true))
		approver := s.as(t, auth.Editor)
		approver.get(asked.Request.URL.Path).is(ok, "Check that this is still wanted", "has been disabled")
		approver.get("/inbox").is(ok, "has been disabled")
	})

	t.Run("a limited editor is told before typing a reason", func(t *testing.T) {
		limited := s.granted(t, auth.Grant{Role: auth.Editor, Scope: "env!=prod"})
		limited.get("/pools/dated/edit").set("weight", "3").press("Review").is(ok, "You cannot apply this.", "only clusters where").lacks("Reason")
		limited.get(views.ChangePath(s.latest().ID)).is(ok, "only clusters where").lacks("Approve and")
	})

	t.Run("loosening the rules is reviewed", func(t *testing.T) {
		s.configure(t, "labels: {env: prod}")
		c := s.latest()
		s.as(t, auth.Viewer).get("/inbox").is(ok, "Break-glass changes to review", "loosens the rules")
		refused(t, s.Changes.As(ctx, root).ReviewGlass(c.ID, ""), fault.Forbidden, "your own")
		Check(t, s.Changes.As(ctx, second).ReviewGlass(c.ID, ""))
		s.as(t, auth.Viewer).get("/changes").is(ok, "reviewed by second")
	})
}

func TestAnApplyDoesNoMoreThanItsReview(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))
	s.addPool(t, "grows", fixture.Requirements(fixture.In(zoneKey, "a", "b", "c")))
	review := s.as(t, auth.Editor).get("/pools/grows/edit").set("picks.0.values", "a", "b").press("Review").is(ok, "replaces no nodes")
	s.addNode(t, fixture.Node{Name: "first", Pool: "grows", Zone: "c"})
	fresh := review.apply().is(http.StatusConflict, "does more than the one that was reviewed", "nodes replaced has grown from 0 to 1")
	s.has(t, "grows", zones("a", "b", "c"), requirements...)

	t.Log("a node that has only taken another's place is no growth")
	s.addNode(t, fixture.Node{Name: "second", Pool: "grows", Zone: "c"})
	Check(t, s.Resource(plan.ObjectRef{APIVersion: "v1", Resource: "nodes"}).Delete(t.Context(), "first", metav1.DeleteOptions{}))
	Check(t, s.Resource(plan.ObjectRef{APIVersion: "karpenter.sh/v1", Resource: "nodeclaims"}).Delete(t.Context(), "first-claim", metav1.DeleteOptions{}))
	Await(t, s.cluster, "three nodes", func(c *snapshot.Snapshot) bool { return len(c.NodesOf("grows")) == 3 })
	fresh.apply().is(ok, "applied", "second")
}
