package web_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/sandbox/memory"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

// stall begins large imports whose bodies never come, until the test ends. It reports each that Berth starts to read, and each answer.
func (s *site) stall(t *testing.T, token string, count int) (started chan struct{}, answers chan string) {
	started, answers = make(chan struct{}, count), make(chan string, count)
	client := &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Hour}}
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{Got100Continue: func() { started <- struct{}{} }})
	var senders sync.WaitGroup
	t.Cleanup(senders.Wait)
	for range count {
		body, sending := io.Pipe()
		context.AfterFunc(ctx, func() { sending.CloseWithError(ctx.Err()) })
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url+"/api/v1/imports", body)
		Check(t, err)
		request.ContentLength = 5 << 20
		request.Header = http.Header{"Authorization": {"Bearer " + token}, "Expect": {"100-continue"}}
		senders.Go(func() {
			response, err := client.Do(request)
			if err != nil {
				answers <- err.Error()
				return
			}
			defer response.Body.Close()
			answers <- response.Status + ", retry after " + response.Header.Get("Retry-After")
		})
	}
	return started, answers
}

func TestHeavyRequests(t *testing.T) {
	t.Parallel()
	s := newSite(t, memory.Start(t))
	s.configure(t, "requireApproval: true")
	s.addPool(t, "busy")
	token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "ci", Role: auth.Editor})
	Check(t, err)
	script := func(t *testing.T) *visitor {
		v := s.as(t, "")
		v.header.Set("Authorization", "Bearer "+token)
		return v
	}

	t.Run("a body past its route's limit is refused with the limit", func(t *testing.T) {
		past := func(bytes int) string { return strings.Repeat("x", bytes+1) }
		script(t).send(http.MethodPost, "/api/v1/changes/1/comment", past(64<<10)).is(http.StatusUnprocessableEntity, "larger than 64 KB")
		s.as(t, auth.Editor).send(http.MethodPost, "/freeze", past(1<<20)).is(http.StatusUnprocessableEntity, "larger than 1 MB")
		s.as(t, "").send(http.MethodPost, "/import", past(64<<10)).is(http.StatusUnauthorized, "signed out")
	})

	t.Run("two run at once, and nothing else waits for them", func(t *testing.T) {
		waiting := s.propose(t, author, override("busy", "weight: 5"), because, history.Waiting)
		editor := s.as(t, auth.Editor)
		const running, queued = 2, 64
		started, answers := s.stall(t, token, running+queued+1)
		if got := <-answers; got != "503 Service Unavailable, retry after 60" {
			t.Fatalf("the one that has no place: %s", got)
		}
		Eventually(t, func() error { return Unless(len(started) == running, "%d have started", len(started)) })

		steer := func(verb string) *page {
			return script(t).send(http.MethodPost, fmt.Sprintf("/api/v1/changes/%d/%s", waiting.ID, verb), `{"reason": "now"}`)
		}
		steer("comment").is(http.StatusOK, "now")
		steer("approve").is(http.StatusOK, `"applied"`)
		steer("pause").is(http.StatusConflict, fmt.Sprint("hange ", waiting.ID))
		steer("cancel").is(http.StatusConflict, fmt.Sprint("hange ", waiting.ID))
		editor.get("/pools/busy/edit").set("weight", "6").press("Review").is(http.StatusOK, "weight")
		script(t).send(http.MethodPost, "/api/v1/plans", fmt.Sprintf(`{"revert": %d}`, waiting.ID)).is(http.StatusOK, "summary")
		if len(started) != running {
			t.Errorf("%d have started", len(started))
		}
	})
}
