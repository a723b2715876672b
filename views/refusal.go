package views

import (
	"context"
	"errors"
	"io"

	"github.com/a-h/templ"

	"github.com/berth-dev/berth/internal/fault"
	"github.com/berth-dev/berth/internal/lists"
)

type refusalKey struct{}

// Refused renders a page whose filters could not be used. Its form says why, and it leaves its content out.
func Refused(refusal error, page templ.Component) templ.Component {
	return templ.ComponentFunc(func(ctx context.Context, w io.Writer) error {
		return page.Render(context.WithValue(ctx, refusalKey{}, refusal), w)
	})
}

// IsRefused reports whether the page is inside Refused.
func IsRefused(ctx context.Context) bool { return ctx.Value(refusalKey{}) != nil }

// placeRefusal puts the page's refusal beside the filter that it is about. It returns the message if that is none of them.
func placeRefusal(ctx context.Context, filters []*Control) (unplaced string) {
	err, _ := ctx.Value(refusalKey{}).(error)
	refusal, refused := errors.AsType[*fault.Error](err)
	if !refused {
		return ""
	}
	filter := lists.Find(filters, func(c *Control) bool { return len(refusal.Fields) > 0 && c.Name == refusal.Fields[0].Path })
	if filter == nil {
		return refusal.Message
	}
	filter.Errors, filter.Focus = []string{refusal.Message}, true
	return ""
}
