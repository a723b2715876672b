package access

import (
	"context"
	"strconv"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/views"
)

// AuditPage is one page of sign-ins, denials and access changes.
type AuditPage struct {
	Filters []*views.Control
	// Invalid says that a filter has an error, so nothing was looked up.
	Invalid bool
	Entries []auth.Entry
	// Next is where the following page starts, or 0.
	Next  int64
	Chain auth.Chain
}

var entryLabels = map[auth.EventType]struct {
	tone views.Tone
	text string
}{
	auth.SignedIn:         {views.Plain, "Signed in"},
	auth.SignInFailed:     {views.Bad, "Sign-in failed"},
	auth.SignInThrottled:  {views.Bad, "Sign-in rate-limited"},
	auth.Denied:           {views.Bad, "Denied"},
	auth.UserCreated:      {views.Info, "User created"},
	auth.UserChanged:      {views.Info, "Access changed"},
	auth.UserRecovered:    {views.Warning, "Admin recovered"},
	auth.PasswordChanged:  {views.Info, "Password changed"},
	auth.PasswordReset:    {views.Info, "Password reset"},
	auth.LinkIssued:       {views.Warning, "Link issued"},
	auth.TokenCreated:     {views.Info, "Token created"},
	auth.TokenRevoked:     {views.Info, "Token revoked"},
	auth.DatabaseRestored: {views.Warning, "Database restored"},
}

// entryDetails are an entry's lesser facts, as sentences.
func entryDetails(ctx context.Context, f auth.Facts) (details []string) {
	add := func(before, value string) {
		if value != "" {
			details = append(details, before+" "+value+".")
		}
	}
	add("By", string(f.Method))
	add("Through a", string(f.Via))
	add("Token", f.Token)
	add("Owned by", f.Owner)
	if !f.Expires.IsZero() {
		add("Expires", views.LocalTime(ctx, f.Expires))
	}
	if f.Issuer != "" {
		add("Subject", strconv.Quote(f.Subject)+" at "+f.Issuer)
	}
	if f.Last {
		details = append(details, "Too many similar events in one hour: some later ones are not recorded.")
	}
	return details
}

// olderEntries keeps the filters, but does not check the chain again.
func olderEntries(ctx context.Context, before int64) string {
	query := views.FrameOf(ctx).URL.Query()
	query.Del("verify")
	query.Set("before", strconv.FormatInt(before, 10))
	return "/audit?" + query.Encode()
}
