package views

import (
	"context"
	"strconv"

	"github.com/berth-dev/berth/internal/auth"
)

// AuditPage is one page of sign-ins, denials and access changes.
type AuditPage struct {
	Filters []*Control
	// Invalid says that a filter has an error, so nothing was looked up.
	Invalid bool
	Entries []auth.Entry
	// Next is where the following page starts, or 0.
	Next  int64
	Chain auth.Chain
}

var entryLabels = map[auth.EventType]struct {
	tone tone
	text string
}{
	auth.SignedIn:         {plain, "Signed in"},
	auth.SignInFailed:     {bad, "Sign-in failed"},
	auth.SignInThrottled:  {bad, "Sign-in rate-limited"},
	auth.Denied:           {bad, "Denied"},
	auth.UserCreated:      {info, "User created"},
	auth.UserChanged:      {info, "Access changed"},
	auth.UserRecovered:    {warning, "Admin recovered"},
	auth.PasswordChanged:  {info, "Password changed"},
	auth.PasswordReset:    {info, "Password reset"},
	auth.LinkIssued:       {warning, "Link issued"},
	auth.TokenCreated:     {info, "Token created"},
	auth.TokenRevoked:     {info, "Token revoked"},
	auth.DatabaseRestored: {warning, "Database restored"},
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
		add("Expires", localTime(ctx, f.Expires))
	}
	if f.Issuer != "" {
		add("Subject", strconv.Quote(f.Subject)+" at "+f.Issuer)
	}
	if f.Last {
		details = append(details, "Too many like this in one hour: some that follow are not recorded.")
	}
	return details
}

// olderEntries keeps the filters, but does not check the chain again.
func olderEntries(ctx context.Context, before int64) string {
	query := frame(ctx).URL.Query()
	query.Del("verify")
	query.Set("before", strconv.FormatInt(before, 10))
	return "/audit?" + query.Encode()
}
