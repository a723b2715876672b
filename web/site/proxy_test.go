package site

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"
)

func TestOnlyTrustedProxiesAreBelieved(t *testing.T) {
	access := Access{TrustedProxies: []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}}
	for _, c := range []struct {
		peer, forwarded, client string
		tls                     bool
	}{
		{"192.0.2.1:1", "192.0.2.9", "192.0.2.1", false},
		{"10.0.0.1:1", "192.0.2.9, 192.0.2.2, 10.0.0.2", "192.0.2.2", true},
		{"[::ffff:10.0.0.1]:1", "[2001:db8::1]:443", "2001:db8::1", true},
		{"10.0.0.1:1", "192.0.2.9, nonsense", "10.0.0.1", true},
		{"10.0.0.1:1", "", "10.0.0.1", true},
	} {
		r := httptest.NewRequest(http.MethodGet, "/", nil)
		r.RemoteAddr, r.Header = c.peer, http.Header{"X-Forwarded-For": {c.forwarded}, "X-Forwarded-Proto": {"https"}}
		if client, tls := access.clientAddress(r).String(), access.overTLS(r); client != c.client || tls != c.tls {
			t.Errorf("%+v: got %s, %v", c, client, tls)
		}
	}
}
