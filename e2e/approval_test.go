package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history/webhook"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// receiver checks each delivery's signature, and refuses every first attempt.
type receiver struct {
	mu       sync.Mutex
	tried    map[string]bool
	messages []webhook.Message
}

const hookSecret = "the hook's secret"

func (r *receiver) handle(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		defer r.mu.Unlock()
		body, _ := io.ReadAll(request.Body)
		var at int64
		signature, id := request.Header.Get(webhook.SignatureHeader), request.Header.Get(webhook.DeliveryHeader)
		if _, err := fmt.Sscanf(signature, "t=%d,", &at); err != nil || signature != webhook.Signature(hookSecret, at, body) {
			t.Errorf("the signature %q is wrong", signature)
		}
		if !r.tried[id] {
			r.tried[id] = true
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		message, _ := tree.As[webhook.Message](tree.Value(body))
		r.messages = append(r.messages, message)
	}
}

func (r *receiver) await(t *testing.T, event, text string) {
	t.Helper()
	Eventually(t, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		return Unless(slices.ContainsFunc(r.messages, func(m webhook.Message) bool { return m.Event == event && strings.Contains(m.Text, text) }),
			"no %s with %q in %+v", event, text, r.messages)
	})
}

func TestApprovalAndAuditJourney(t *testing.T) {
	t.Parallel()
	box, hook := quiet(t), &receiver{tried: map[string]bool{}}
	slack := httptest.NewServer(hook.handle(t))
	t.Cleanup(slack.Close)
	s := serve(t, box.Kubeconfig())
	s.awaitPods(t, "default", 2)
	s.process.Stop()
	s.env = []string{"BERTH_WEBHOOK_URL=" + slack.URL + "/T000/token", "BERTH_WEBHOOK_SECRET=" + hookSecret, "BERTH_PUBLIC_URL=" + s.client.URL}
	s.start()
	admin := s.local("token", "create", "setup", "--role", "admin")
	s.berth(admin, clusterDocument(sandbox.Context, "requireApproval: true"), "apply", "-f", "-", "--reason", "Four eyes").exits(0, "Change 1 applied")

	t.Log("an editor asks")
	editor, second := s.signIn(t, "editor", true), s.signIn(t, "admin", true)
	editor.open("/pools/default/edit")
	editor.fill("Weight", "5")
	editor.press("Review the change")
	editor.fill("Reason", "Prefer this pool for batch jobs <queue depth>")
	editor.fill("Ticket", "https://tickets.example/OPS-1")
	editor.picture("ask")
	editor.press("Ask a second editor")
	editor.sees("aside", "You cannot approve your own change")
	hook.await(t, "requested", "Prefer this pool for batch jobs &lt;queue depth&gt;\n"+s.client.URL+"/changes/2")

	t.Log("a second one comments, and approves")
	second.follow("Inbox")
	second.sees("#requests", "Prefer this pool")
	second.picture("inbox")
	second.follow("Change 2")
	second.fill("Comment", "Is gpu still behind it?")
	second.press("Add the comment")
	editor.sees("#log", "Is gpu still behind it?")
	second.sees("#log", "commented")
	second.picture("approve")
	second.press("Approve and apply to sandbox")
	editor.sees("#status", "applied")
	if weight := box.Get(t, pool.Ref("default")).At("spec", "weight"); weight != "5" {
		t.Errorf("the weight is %s", weight)
	}
	hook.await(t, "finished", "Change 2 by editor in sandbox: applied")

	t.Log("a script waits too, or breaks glass")
	s.berth(s.client.Token, override("more", "pool: default, limits: {cpu: 99}"), "apply", "-f", "-", "--reason", "More room").
		exits(0, "Change 3 waiting for approval: "+s.client.URL+"/changes/3")
	s.berth(s.client.Token, "", "approve", "3").exits(1, "You cannot approve your own")
	s.berth(admin, override("more", "pool: default, limits: {cpu: 200}"), "apply", "-f", "-", "--reason", "More room",
		"--break-glass", "Checkout is down").exits(0)
	hook.await(t, "finished", "setup broke glass for change 4")

	t.Log("someone undoes it while Berth is down")
	s.process.Stop()
	if log := s.process.Output(); !strings.Contains(log, "head of history") || strings.Contains(log, "/T000/token") {
		t.Errorf("the log must have the head, and not the webhook's address:\n%s", log)
	}
	box.Patch(t, pool.Ref("default"), "spec: {weight: 1}")
	s.start()
	hook.await(t, "drift", "kubectl has undone what PoolOverride/default set")
	editor.follow("Inbox")
	editor.sees(".drift", "is 1, not 5")
	editor.picture("drift")

	t.Log("an auditor reviews it all")
	auditor := s.signIn(t, "auditor", true)
	auditor.follow("History")
	Check(t, auditor.GetByText("Filter and search").Click())
	auditor.fill("Field", "weight")
	auditor.press("Filter")
	auditor.sees("details[open]", "Clear")
	auditor.sees("#history-2", "approved by admin")
	auditor.sees("#history-5", "while Berth was not watching")
	auditor.picture("history")
	download, err := auditor.ExpectDownload(func() error { return auditor.GetByText("Export CSV").Click() })
	Check(t, err)
	path, err := download.Path()
	Check(t, err)
	if content, _ := os.ReadFile(path); strings.Count(string(content), "spec.weight") != 2 || !strings.Contains(string(content), "tickets.example/OPS-1") {
		t.Errorf("exported %s", content)
	}
	auditor.follow("Change 2")
	auditor.follow("NodePool/default in sandbox after this change")
	auditor.sees("#content", "weight: 5")
	auditor.picture("object")
	auditor.follow("History")
	auditor.follow("Report")
	auditor.follow("Verify the chain")
	auditor.sees("#chain", "History is intact")
	auditor.sees("#glass", "Checkout is down")
	auditor.sees("#roles", "setup")
	if gaps := auditor.texts("#gaps tbody tr"); len(gaps) < 2 {
		t.Errorf("want the time before Berth, and a restart; got %q", gaps)
	}
	auditor.picture("report")
}
