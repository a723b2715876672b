package site

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
)

// Access says how people reach Berth and sign in.
type Access struct {
	// Provider is nil without single sign-on.
	Provider *auth.Provider
	// TrustedProxies are the peers whose X-Forwarded-For and X-Forwarded-Proto are believed.
	TrustedProxies []netip.Prefix
	// PublicURL is where people reach Berth, if that is known.
	PublicURL string
	// BasePath is the path that Berth is served under, such as /berth. It is empty at the root.
	BasePath string
	// LocalPort is set under `berth ui`. A browser sends a host's cookies to all its ports, so each has a cookie of its own.
	LocalPort string
}

func (a Access) trusts(address netip.Addr) bool {
	return slices.ContainsFunc(a.TrustedProxies, func(proxies netip.Prefix) bool { return proxies.Contains(address) })
}

// parseAddress takes an address with or without a port. It is invalid if it cannot be read.
func parseAddress(text string) netip.Addr {
	address, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		address = withPort.Addr()
	}
	return address.Unmap().WithZone("")
}

// clientAddress reads X-Forwarded-For from the right, for as long as a trusted proxy wrote it. The rest is the client's own word.
func (a Access) clientAddress(r *http.Request) netip.Addr {
	address := parseAddress(r.RemoteAddr)
	for _, hop := range slices.Backward(strings.Split(strings.Join(r.Header.Values(echo.HeaderXForwardedFor), ","), ",")) {
		previous := parseAddress(strings.TrimSpace(hop))
		if !a.trusts(address) || !previous.IsValid() {
			break
		}
		address = previous
	}
	return address
}

// overTLS reports whether the browser used HTTPS.
func (a Access) overTLS(r *http.Request) bool {
	if public, err := url.Parse(a.PublicURL); err == nil && public.Scheme == "https" && strings.EqualFold(public.Host, r.Host) {
		return true
	}
	scheme, _, _ := strings.Cut(r.Header.Get(echo.HeaderXForwardedProto), ",")
	return r.TLS != nil || a.trusts(parseAddress(r.RemoteAddr)) && strings.EqualFold(scheme, "https")
}

func (s *Site) noteAddress(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		r := c.Request()
		c.SetRequest(r.WithContext(auth.WithAddress(r.Context(), s.Access.clientAddress(r))))
		return next(c)
	}
}

// CallbackPath is where the identity provider sends people back to.
const CallbackPath = "/sign-in/sso/callback"
