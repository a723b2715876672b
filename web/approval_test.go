package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/kind/settings"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/views"
)

var (
	author  = auth.Actor{Name: "author", Role: auth.Editor, Via: auth.Browser}
	second  = auth.Actor{Name: "second", Role: auth.Editor, Via: auth.Browser}
	root    = auth.Actor{Name: "root", Role: auth.Admin, Via: auth.Browser}
	because = change.ApplyOptions{Reason: "because", AcknowledgeAll: true}
)

func put(kind, name, members string) change.Proposal {
	return change.Proposal{Put: []document.Document{document.New(document.Ref{Kind: kind, Name: name}, fixture.YAML("{"+members+"}"))}}
}

// override is of the pool that it is named after.
func override(name, members string) change.Proposal {
	return put(pool.KindName, name, "pool: "+name+", "+members)
}

func (s *site) propose(t *testing.T, actor auth.Actor, p change.Proposal, options change.ApplyOptions, want history.Status) history.Change {
	t.Helper()
	c, planned, err := s.Changes.Apply(t.Context(), actor, p, options)
	if err != nil || c.Status != want {
		t.Fatalf("want %s; got %s, %v: %+v", want, c.Status, err, planned.Findings())
	}
	return c
}

func (s *site) configure(t *testing.T, members string) {
	t.Helper()
	s.propose(t, root, put(settings.KindName, clusterName, members), because, history.Applied)
}

func (s *site) reread(t *testing.T, c history.Change) history.Change {
	c, err := s.Changes.History.Change(t.Context(), c.ID)
	Check(t, err)
	return c
}

func refused(t *testing.T, err error, code fault.Code, saying string) {
	t.Helper()
	if fault.CodeOf(err) != code || !strings.Contains(err.Error(), saying) {
		t.Errorf("want %s saying %q; got %v", code, saying, err)
	}
}

func (s *site) refuses(t *testing.T, actor auth.Actor, p change.Proposal, options change.ApplyOptions, code fault.Code, saying string) {
	t.Helper()
	_, _, err := s.Changes.Apply(t.Context(), actor, p, options)
	refused(t, err, code, saying)
}

func TestApprovals(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))
	s.configure(t, "requireApproval: true")
	ctx := t.Context()

	t.Run("a change waits for someone else", func(t *testing.T) {
		s.addPool(t, "waits")
		token := auth.Actor{Name: "ci", Role: auth.Editor, Via: auth.Token, Owner: author.Name}
		c := s.propose(t, token, override("waits", "weight: 5"), because, history.Waiting)
		s.has(t, "waits", "null", "weight")
		for _, self := range []auth.Actor{token, author, {Name: "other-token", Role: auth.Admin, Via: auth.Token, Owner: author.Name}} {
			refused(t, s.Changes.As(ctx, self).Approve(c.ID, ""), fault.Forbidden, "You cannot approve your own")
		}
		refused(t, s.Changes.As(ctx, auth.Actor{Name: "v", Role: auth.Auditor}).Approve(c.ID, ""), fault.Forbidden, "cannot make changes")
		refused(t, s.Changes.As(ctx, root).Revertible(c.ID), fault.Conflict, "has not been made")
		for range 2 {
			Check(t, s.Changes.As(ctx, second).Approve(c.ID, "Fine by me"))
		}
		c = s.reread(t, c)
		if c.Status != history.Applied || c.Approver != second.Name || len(c.Log) != 1 {
			t.Errorf("got %+v", c)
		}
		s.has(t, "waits", "5", "weight")

		revert := s.propose(t, author, change.Proposal{Revert: c.ID}, because, history.Waiting)
		Check(t, s.Changes.As(ctx, second).Reject(revert.ID, "Keep it"))
		refused(t, s.Changes.As(ctx, root).Approve(revert.ID, ""), fault.Conflict, "it is rejected")
		s.has(t, "waits", "5", "weight")
	})

	for name, test := range map[string]struct {
		meanwhile func(t *testing.T, name string)
		why       string
	}{
		"diff": {func(t *testing.T, name string) { s.Patch(t, pool.Ref(name), "spec: {weight: 9}") }, "has been edited since"},
		"count": {func(t *testing.T, name string) {
			var objects fixture.Cluster
			objects.Pool(name)
			objects.Node(fixture.Node{Name: name + "-c", Pool: name})
			s.Fill(t, s.cluster, &objects)
		}, "nodes replaced has grown from 2 to 3"},
		"warning": {func(t *testing.T, name string) {
			var objects fixture.Cluster
			objects.Pool(name)
			objects.Node(fixture.Node{Name: name + "-a", Pool: name}, fixture.Pod{Name: "bare", Patch: "metadata: {ownerReferences: null}"})
			s.Fill(t, s.cluster, &objects)
		}, "a new warning"},
	} {
		t.Run("a request lapses over its "+name, func(t *testing.T) {
			s.addPool(t, name)
			c := s.propose(t, author, override(name, "labels: {a: b}"), because, history.Waiting)
			test.meanwhile(t, name)
			refused(t, s.Changes.As(ctx, second).Approve(c.ID, ""), fault.Conflict, test.why)
			s.has(t, name, "null", "template", "metadata", "labels")
			s.as(t, auth.Editor).get(views.ChangePath(c.ID)).is(http.StatusOK, "lapsed", test.why).follow("Propose it again").is(http.StatusOK, "Ask a second editor")
		})
	}

	t.Run("of two requests on one document, the other lapses", func(t *testing.T) {
		s.addPool(t, "twice")
		one := s.propose(t, author, override("twice", "weight: 1"), because, history.Waiting)
		other := s.propose(t, author, override("twice", "limits: {cpu: 99}"), because, history.Waiting)
		Check(t, s.Changes.As(ctx, second).Approve(one.ID, ""))
		other = s.reread(t, other)
		if other.Approval != history.Lapsed {
			t.Errorf("it is %s", other.Approval)
		}
	})

	t.Run("breaking glass", func(t *testing.T) {
		s.addPool(t, "glass")
		urgent := change.ApplyOptions{Reason: "because", BreakGlass: "Checkout is down"}
		s.refuses(t, author, override("glass", "weight: 1"), urgent, fault.Forbidden, "Only an admin may break glass")
		s.configure(t, "requireApproval: true, requireTicket: true, editorsBreakGlass: true")
		c := s.propose(t, author, override("glass", "weight: 1"), urgent, history.Applied)
		s.as(t, auth.Viewer).get("/inbox").is(http.StatusOK, "Break-glass changes to review", "Checkout is down")
		refused(t, s.Changes.As(ctx, author).ReviewGlass(c.ID, ""), fault.Forbidden, "your own")
		Check(t, s.Changes.As(ctx, second).ReviewGlass(c.ID, "It was right"))
		if inbox := s.as(t, auth.Viewer).get("/inbox").text(); strings.Contains(inbox, "Checkout is down") {
			t.Error(inbox)
		}
	})

	t.Run("a ticket", func(t *testing.T) {
		s.configure(t, "requireTicket: true")
		review := s.as(t, auth.Editor).get("/pools/glass/edit").set("weight", "2").press("Review").apply()
		review = review.is(http.StatusUnprocessableEntity, "Give the link").set("review.ticket", "javascript:alert(1)").apply()
		made := review.is(http.StatusUnprocessableEntity, "Give the link").set("review.ticket", "https://tickets.example/OPS-1").apply()
		made.is(http.StatusOK, "applied").labelled(`a[href="https://tickets.example/OPS-1"]`, "OPS-1")
	})

	t.Run("a disruptive change during a freeze takes glass", func(t *testing.T) {
		s.configure(t, "labels: {env: prod}")
		s.addPool(t, "frozen")
		day := func(n int) string { return time.Now().AddDate(0, 0, n).Format(time.DateOnly) }
		s.propose(t, author, put(pool.KindName, "freeze", fmt.Sprintf("pool: frozen, freeze: {start: %q, end: %q}", day(-1), day(2))), because, history.Applied)
		s.propose(t, author, override("frozen", "weight: 3"), because, history.Applied)
		s.propose(t, author, override("glass", "labels: {a: b}"), because, history.Applied)
		s.refuses(t, root, override("frozen", "labels: {a: b}"), because, fault.Conflict, "a freeze is in force")
		review := s.as(t, auth.Admin).get("/pools/frozen/edit").set("expireAfter", "100h").press("Review").set("review.reason", "x").set("review.acknowledge", "on")
		review = review.press("Break glass").is(http.StatusUnprocessableEntity, "Say why it cannot wait")
		review.set("review.glass", "A kernel fix").press("Break glass").is(http.StatusOK, "broke glass", "applied")
	})

	t.Run("an editor is held to their clusters", func(t *testing.T) {
		limited := auth.Actor{Name: "limited", Role: auth.Editor, Scope: "env=dev"}
		s.refuses(t, limited, override("glass", "weight: 7"), because, fault.Forbidden, "only clusters where env=dev")
		refused(t, s.Changes.As(ctx, limited).Comment(2, "x"), fault.Forbidden, "only clusters where")
		limited.Scope = "env in (dev,prod)"
		s.propose(t, limited, override("glass", "weight: 7"), because, history.Applied)
	})
}
