// Package webhook delivers the announcements that changes leave in the store's outbox.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/visible"
)

// The headers of a delivery.
const (
	// SignatureHeader is t=<Unix seconds>,v1=<hex of the HMAC-SHA256 of "<t>.<body>">.
	SignatureHeader = "Berth-Signature"
	// DeliveryHeader is the same in each attempt, so that a receiver can tell a repeat.
	DeliveryHeader = "Berth-Delivery"
)

// The waits double from a second to an hour, so this many attempts span about a day.
const (
	maxAttempts = 36
	longestWait = time.Hour
)

// Sender posts to one address.
type Sender struct {
	// URL is a secret too: Slack's has the credential in it.
	URL, Secret string
	// PublicURL is Berth's own, for links. It may be empty.
	PublicURL string
	Store     *store.Store
	Log       *slog.Logger
}

// Message is the body. Slack reads Text and ignores the rest.
type Message struct {
	history.Announcement
	Text string `json:"text"`
	// Markup is always off, so that a reason's asterisks stay asterisks.
	Markup bool   `json:"mrkdwn"`
	URL    string `json:"url,omitempty"`
}

// slackEscaper keeps <!channel> and links out of a message.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

var client = &http.Client{
	Timeout:       10 * time.Second,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Run delivers until ctx ends. Nothing waits for it.
func (s Sender) Run(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.deliverDue(ctx); err != nil && ctx.Err() == nil {
			s.Log.Error("reading the outbox failed", "error", err)
		}
	}, 500*time.Millisecond)
}

func (s Sender) deliverDue(ctx context.Context) error {
	for {
		letter, err := s.Store.DueLetter(ctx, time.Now().UnixMilli())
		if err != nil || letter.ID == 0 {
			return err
		}
		failure := s.send(ctx, letter)
		letter.Attempts++
		if failure != nil && ctx.Err() == nil {
			s.Log.Warn("the webhook did not take a delivery", "delivery", letter.ID, "attempt", letter.Attempts, "of", maxAttempts, "error", failure)
		}
		err = s.Store.Update(ctx, func(tx store.Tx) error {
			if failure == nil || letter.Attempts >= maxAttempts {
				return tx.Discard(ctx, letter.ID)
			}
			letter.Due = time.Now().Add(min(longestWait, time.Second<<min(letter.Attempts-1, 12))).UnixMilli()
			return tx.Postpone(ctx, letter)
		})
		if err != nil {
			return err
		}
	}
}

func (s Sender) send(ctx context.Context, letter store.Letter) (err error) {
	var m Message
	m.Announcement, err = tree.As[history.Announcement](letter.Body)
	if err != nil {
		return err
	}
	m.Announcement = visible.Copy(m.Announcement)
	if s.PublicURL != "" {
		m.URL = fmt.Sprintf("%s/changes/%d", s.PublicURL, m.Change)
	}
	m.Text = slackEscaper.Replace(strings.TrimSpace(m.Headline + "\n" + m.Reason + "\n" + m.URL))
	body := []byte(tree.Of(m))
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address cannot be used")
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(DeliveryHeader, strconv.FormatInt(letter.ID, 10))
	request.Header.Set(SignatureHeader, Signature(s.Secret, time.Now().Unix(), body))
	response, err := client.Do(request)
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		return withAddress.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("it answered with status %d", response.StatusCode)
	}
	return nil
}

// Signature is the value of SignatureHeader.
func Signature(secret string, at int64, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "%d.%s", at, body)
	return fmt.Sprintf("t=%d,v1=%x", at, mac.Sum(nil))
}
