package web_test

import (
	"crypto/sha256"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/views"
)

// awaitChange waits for the latest change that a filter selects.
func (s *site) awaitChange(t *testing.T, f history.Filter) (c history.Change) {
	t.Helper()
	Eventually(t, func() error {
		found, _, err := s.Changes.History.Search(t.Context(), f, 0, 1)
		Check(t, err)
		if len(found) > 0 && found[0].Status != history.Applying {
			c = found[0]
		}
		return Unless(c.ID != 0, "no change is %+v", f)
	})
	return c
}

func TestOutsideChangesAndDrift(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))
	s.addPool(t, "default", "spec: {weight: 1}")
	editor := s.as(t, auth.Editor)
	made := s.propose(t, author, override("default", "weight: 5, limits: {cpu: 64}"), because, history.Applied)

	t.Log("what was changed while Berth was not watching is recorded when it is")
	s.Patch(t, pool.Ref("default"), "spec: {weight: 2}")
	Background(t, s.Changes.Run)
	outside := s.awaitChange(t, history.Filter{Outcome: "external", Object: "NodePool/default", Field: "weight", Words: "not watching"})
	if line := outside.Targets[0].Changes; outside.Actor != "kubectl" || len(line) != 1 || *line[0].Before != "5" || *line[0].After != "2" {
		t.Errorf("got %s", tree.Of(outside))
	}

	t.Log("it is drift, and Berth does not fight it")
	editor.get("/").is(http.StatusOK, "spec.weight is 2, not 5").follow("Who changed it?").is(http.StatusOK, "kubectl")
	s.has(t, "default", "2", "weight")
	editor.get("/inbox").follow("Apply again").apply().is(http.StatusOK, "applied")
	s.has(t, "default", "5", "weight")

	t.Log("an accepted value stands, and is what a removal leaves")
	s.Patch(t, pool.Ref("default"), "spec: {weight: 3}")
	Eventually(t, func() error {
		return Unless(strings.Contains(editor.get("/fleet").text(), "is 3, not 5"), "no drift is shown")
	})
	editor.get("/fleet").follow("Accept").is(http.StatusOK, "stays 3, not 5").confirm("Accept the outside edits").is(http.StatusOK, "applied")
	editor.get("/").is(http.StatusOK, "Accepted in")
	s.propose(t, author, override("default", "weight: 5, limits: {cpu: 65}"), change.ApplyOptions{Reason: "no warning"}, history.Applied)
	s.has(t, "default", "3", "weight")
	s.propose(t, author, change.Proposal{Remove: []document.Ref{made.Documents[0].Ref}}, change.ApplyOptions{Reason: "no warning"}, history.Applied)
	s.has(t, "default", "3", "weight")

	t.Log("the object as it was")
	for at, want := range map[time.Time]string{
		made.Time.Add(-time.Millisecond): "weight: 1", outside.Time.Add(-time.Nanosecond): "weight: 5", outside.Time: "weight: 2",
	} {
		editor.get(views.In(clusterName, "/changes/object", "object", "NodePool/default", "at", at.Format(time.RFC3339Nano))).is(http.StatusOK, want)
	}

	t.Log("status is no change; a deletion is")
	s.Patch(t, pool.Ref("default"), "status: {resources: {cpu: '8'}}", "status")
	Check(t, s.Resource(pool.Ref("default")).Delete(t.Context(), "default", metav1.DeleteOptions{}))
	s.awaitChange(t, history.Filter{Words: "deleted outside"})
	if all, _, _ := s.Changes.History.Search(t.Context(), history.Filter{Outcome: "external"}, 0, 10); len(all) != 3 {
		t.Errorf("want two edits and a deletion; got %s", tree.Of(all))
	}
}

func TestTemporaryDocuments(t *testing.T) {
	t.Parallel()
	var ahead atomic.Int64
	s := newSiteAt(t, memory.Start(t), func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) })
	for _, name := range []string{"beneath", "revised", "edited", "shared"} {
		s.addPool(t, name, "spec: {weight: 1}")
	}
	var objects fixture.Cluster
	objects.Pool("strands")
	objects.Node(fixture.Node{Name: "strands-a", Pool: "strands", Labels: map[string]string{"disk": "ssd"}},
		fixture.Pod{Patch: "spec: {nodeSelector: {disk: ssd}}"})
	objects.Pool("strands", fixture.Requirements(fixture.In("disk", "hdd")))
	s.Fill(t, s.cluster, &objects)
	until := fmt.Sprintf("expires: %q, ", time.Now().Add(time.Hour).Format(time.RFC3339))
	apply := func(actor auth.Actor, p change.Proposal) history.Change {
		return s.propose(t, actor, p, because, history.Applied)
	}

	apply(author, override("beneath", "weight: 2"))
	raised := apply(author, put(pool.KindName, "raise", until+"pool: beneath, weight: 3"))
	s.has(t, "beneath", "3", "weight")
	apply(author, override("revised", "weight: 2"))
	form := s.as(t, auth.Editor).get("/pools/revised/edit").set("weight", "3").set("where.expires", "2001-01-01T00:00").press("Review")
	form.is(http.StatusUnprocessableEntity, "in the future").
		set("where.expires", time.Now().UTC().Add(time.Hour).Format("2006-01-02T15:04")).press("Review").apply()
	apply(author, override("edited", until+"weight: 3"))
	s.Patch(t, pool.Ref("edited"), "spec: {weight: 9}")
	apply(author, override("shared", until+"weight: 3"))
	apply(second, override("shared", until+"weight: 3, limits: {cpu: 99}"))
	apply(author, override("strands", until+"requirements: [{key: disk, operator: In, values: [ssd]}]"))
	s.configure(t, "requireApproval: true")

	t.Log("their time passes while Berth does nothing")
	ahead.Store(int64(2 * time.Hour))
	Background(t, s.Changes.Run)
	if ended := s.awaitChange(t, history.Filter{Person: "berth", Object: "PoolOverride/raise"}); ended.CausedBy != raised.ID || ended.Status != history.Applied {
		t.Errorf("got %+v", ended)
	}
	s.awaitChange(t, history.Filter{Person: "berth", Object: "PoolOverride/revised"})
	s.has(t, "beneath", "2", "weight")
	s.has(t, "revised", "2", "weight")
	Eventually(t, func() error {
		left, err := s.Changes.As(t.Context(), root).Temporaries()
		Check(t, err)
		return Unless(len(left) == 3 && !slices.ContainsFunc(left, func(d change.Temporary) bool { return d.Stopped == "" }), "%+v", left)
	})
	s.has(t, "edited", "9", "weight")
	s.has(t, "shared", "3", "weight")
	s.configure(t, "")
	inbox := s.as(t, auth.Editor).get("/inbox").is(http.StatusOK, "was changed outside Berth, to 9", "undo what second did", "would strand default/web-1")
	inbox.get(inbox.doc.Find(`a[href*="shared/end"]`).AttrOr("href", "")).apply().is(http.StatusOK, "applied")
	s.has(t, "shared", "1", "weight")
}

func TestSearchAndExport(t *testing.T) {
	t.Parallel()
	const hostile = `=cmd|'/c calc'!A1 <script>alert(1)</script>`
	s := newSite(t, memory.Start(t))
	s.addPool(t, "default")
	s.addPool(t, "gpu")
	s.configure(t, fmt.Sprintf("displayName: %q", "<img src=x>"))
	s.propose(t, author, override("default", "limits: {cpu: 64}"), change.ApplyOptions{Reason: "Room for the Sale"}, history.Applied)
	s.propose(t, second, override("gpu", "limits: {cpu: 64}"), change.ApplyOptions{Reason: "room for training"}, history.Applied)
	s.configure(t, fmt.Sprintf("displayName: %q, requireApproval: true", "<img src=x>"))
	glass := change.ApplyOptions{Reason: hostile, BreakGlass: hostile, Ticket: `https://tickets.example/"><script>alert(1)</script>`, AcknowledgeAll: true}
	s.Patch(t, pool.Ref("default"), fmt.Sprintf("spec: {template: {metadata: {annotations: {note: %q}}}}", hostile))
	last := s.propose(t, root, override("default", "limits: {cpu: 64}, weight: 2"), glass, history.Applied)
	Check(t, s.Changes.As(t.Context(), second).Comment(last.ID, hostile))

	auditor := s.as(t, auth.Auditor)
	today := time.Now().UTC().Format(time.DateOnly)
	for query, want := range map[string]string{
		"q=room": "3 2", "q=SALE+room": "2", "person=Second": "3", "outcome=broke-glass": "6", "outcome=external": "5", "in=elsewhere": "",
		"object=gpu": "3", "object=NodePool": "6 5 3 2", "field=limits.cpu": "3 2", "object=NodePool/default&field=spec.limits": "2",
		"field=cpu&in=" + url.QueryEscape(clusterName) + "&before=3": "2", "from=" + today + "&to=" + today + "&before=3": "2 1",
		"to=2001-01-01": "", "from=2999-01-01&q=room": "",
	} {
		listed := auditor.get("/changes?" + query).doc.Find("#history tbody th").Text()
		if got := strings.ReplaceAll(strings.TrimSpace(listed), "Change", ""); strings.TrimSpace(got) != want {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
	auditor.get("/changes?from=soon").is(http.StatusUnprocessableEntity, "Write a date")

	t.Log("markup stays text")
	for _, path := range []string{"/", "/fleet", "/inbox", "/changes", "/changes/5", "/changes/6", "/audit/report", "/changes/object?object=NodePool/default"} {
		p := auditor.get(path).is(http.StatusOK, "Berth")
		if p.doc.Find("main script, main img, header option img").Length() > 0 || strings.Contains(p.body, "<script>alert") {
			t.Errorf("%s has markup: %s", path, p.body)
		}
	}
	auditor.get("/audit/report").is(http.StatusOK, "Break-glass changes", hostile, "6 changes", "auditor-", "When Berth was not watching")

	t.Log("formulas stay text")
	rows, err := csv.NewReader(strings.NewReader(auditor.get("/changes/export?format=csv").body)).ReadAll()
	Check(t, err)
	if len(rows) != 7 || rows[1][slices.Index(rows[0], "reason")] != "'"+hostile || rows[1][slices.Index(rows[0], "broke glass")] != "'"+hostile {
		t.Errorf("got %q", rows)
	}
	if lines := auditor.get("/changes/export?format=jsonl&q=room").body; strings.Count(lines, "\n") != 2 {
		t.Errorf("got %s", lines)
	}

	t.Log("the exported chain can be checked by the documented method")
	chain, previous := auditor.get("/audit/chain"), ""
	for line := range strings.Lines(chain.body) {
		var e api.Event
		Check(t, json.Unmarshal([]byte(line), &e))
		hash := sha256.New()
		for _, part := range []string{previous, fmt.Sprint(e.Seq), e.Time, e.Type, e.Actor, fmt.Sprint(e.Change), e.Key, e.Body} {
			fmt.Fprintf(hash, "%d:%s", len(part), part)
		}
		previous = fmt.Sprintf("%x", hash.Sum(nil))
		if previous != e.Hash {
			t.Fatalf("entry %d does not match", e.Seq)
		}
	}
	if head := chain.Header.Get(api.HeadHeader); previous == "" || !strings.HasSuffix(head, " "+previous) {
		t.Errorf("the head is %q, and the last line has %q", head, previous)
	}
}
