package site

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"
)

// mount puts Berth under a base path. Handlers and templates go on using paths from the root:
// the base is taken off each request as it comes in, and put on each address as it goes out.
type mount struct {
	base  string
	links *strings.Replacer
}

const mountKey = "mount"

// addressAttributes are those whose value the browser or htmx will request.
var addressAttributes = []string{"href", "src", "action", "formaction", "hx-get", "hx-post", "hx-put", "hx-patch", "hx-delete"}

// mountAt does nothing without a base.
func mountAt(e *echo.Echo, base string) {
	if base == "" {
		return
	}
	var pairs []string
	for _, name := range addressAttributes {
		// templ escapes every quote in text and in values, so this matches only a real attribute.
		start := " " + name + `="`
		pairs = append(pairs, start+"/", start+base+"/")
	}
	e.Pre((&mount{base: base, links: strings.NewReplacer(pairs...)}).serve)
}

// serve also takes a path without the base: probes send those, and so does a proxy that strips it.
func (m *mount) serve(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		c.Set(mountKey, m)
		c.Response().Before(func() { m.redirect(c.Response().Header()) })
		address := c.Request().URL
		if address.Path == m.base {
			address.Path, address.RawPath = "/", ""
			return c.Redirect(http.StatusTemporaryRedirect, address.RequestURI())
		}
		if strings.HasPrefix(address.Path, m.base+"/") {
			address.Path, address.RawPath = strings.TrimPrefix(address.Path, m.base), strings.TrimPrefix(address.RawPath, m.base)
		}
		return next(c)
	}
}

func (m *mount) redirect(header http.Header) {
	for _, name := range []string{echo.HeaderLocation, "HX-Redirect"} {
		if to := header.Get(name); strings.HasPrefix(to, "/") {
			header.Set(name, m.base+to)
		}
	}
}

// rebased returns a page with its links under the base path.
func rebased(c echo.Context, html *bytes.Buffer) *bytes.Buffer {
	m, ok := c.Get(mountKey).(*mount)
	if !ok {
		return html
	}
	return bytes.NewBufferString(m.links.Replace(html.String()))
}
