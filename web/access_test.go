package web_test

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/auth"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

type audience int

const (
	anyone audience = iota
	readers
	editors
	auditors
	admins
)

var members = map[audience][]auth.Role{
	readers: auth.Roles, editors: {auth.Editor, auth.Admin}, auditors: {auth.Auditor, auth.Admin}, admins: {auth.Admin},
}

// rules has an entry for every route. A route without one fails the test.
var rules = map[string]audience{
	"GET /healthz": anyone, "GET /readyz": anyone, "GET /static/*": anyone,
	"GET /sign-in": anyone, "POST /sign-in": anyone, "GET /sign-in/link": anyone,
	"GET /setup": anyone, "POST /setup": anyone, "POST /sign-out": anyone,
	"GET /sign-in/sso": anyone, "GET /sign-in/sso/callback": anyone,

	"GET /account": readers, "POST /account": readers, "GET /audit": auditors, "GET /admin": admins,
	"GET /admin/new-user": admins, "POST /admin/new-user": admins, "GET /admin/users/:name": admins, "POST /admin/users/:name": admins,
	"GET /admin/new-token": admins, "POST /admin/new-token": admins, "GET /admin/tokens": admins, "POST /admin/tokens": admins,

	"GET /autoscaler": readers, "GET /": readers, "GET /pools/:name": readers, "GET /changes": readers, "GET /changes/:id": readers,
	"GET /api/v1/clusters": readers, "GET /api/v1/documents": readers, "POST /api/v1/plans": readers,
	"GET /zones": readers, "GET /zones/layout": readers, "GET /zones/edit": editors, "POST /zones/edit": editors,
	"GET /fleet": readers, "GET /fleet/compare": readers, "GET /fleet/catch-up": editors, "POST /fleet/catch-up": editors,
	"GET /pools/:name/copy": editors, "POST /pools/:name/copy": editors, "GET /autoscaler/copy": editors, "POST /autoscaler/copy": editors,
	"GET /changes/:id/resume": editors, "POST /changes/:id/resume": editors, "POST /changes/:id/pause": editors, "POST /changes/:id/cancel": editors,
	"POST /api/v1/changes/:id/pause": editors, "POST /api/v1/changes/:id/cancel": editors,
	"GET /api/v1/openapi.json": anyone, "GET /api/v1/me": readers, "GET /api/v1/inbox": readers, "GET /api/v1/autoscaler": readers,
	"GET /api/v1/pools/:name": readers, "GET /api/v1/pools/:name/nodes": readers, "GET /api/v1/runtime-classes": readers,
	"GET /api/v1/zones": readers, "GET /api/v1/zones/layout": readers, "GET /api/v1/audit": auditors, "GET /api/v1/audit/report": auditors,
	"GET /api/v1/users": admins, "POST /api/v1/users": admins, "PATCH /api/v1/users/:name": admins, "POST /api/v1/users/:name/password": admins,
	"GET /api/v1/tokens": admins, "POST /api/v1/tokens": admins, "DELETE /api/v1/tokens/:id": admins,
	"GET /search": readers, "GET /workloads": readers, "GET /workloads/:namespace/:kind/:name": readers, "GET /pods": readers,
	"GET /pending": readers, "GET /nodes": readers, "GET /nodes/:name": readers, "GET /removals": readers,
	"GET /api/v1/search": readers, "GET /api/v1/workloads": readers, "GET /api/v1/workloads/:namespace/:kind/:name": readers, "GET /api/v1/pods": readers,
	"GET /api/v1/pending": readers, "GET /api/v1/nodes": readers, "GET /api/v1/nodes/:name": readers, "GET /api/v1/node-map": readers,
	"GET /api/v1/removals": readers, "GET /savings": readers, "GET /api/v1/savings": readers, "GET /working/:id": readers,
	"GET /pools": readers, "GET /timeline": readers, "GET /api/v1/timeline": readers, "GET /api/v1/timeline/events": readers,
	"GET /what-if": readers, "POST /what-if": readers, "GET /upgrade": readers, "GET /api/v1/upgrade": readers,

	"GET /cost": readers, "GET /cost/pools": readers, "GET /cost/namespaces": readers, "GET /cost/workloads": readers, "GET /cost/export": readers,
	"GET /api/v1/cost": readers, "GET /api/v1/cost/pools": readers, "GET /api/v1/cost/namespaces": readers, "GET /api/v1/cost/workloads": readers,
	"GET /api/v1/cost/export": readers, "GET /fleet/cost/export": readers, "GET /api/v1/fleet/cost": readers, "GET /api/v1/fleet/cost/export": readers,

	"GET /preview": readers, "POST /preview": readers,
	"GET /inbox": readers, "GET /changes/object": readers, "GET /api/v1/object": readers,
	"GET /audit/report": auditors, "GET /audit/chain": auditors, "GET /changes/export": auditors,
	"GET /api/v1/audit/chain": auditors, "GET /api/v1/changes/export": auditors,
	"GET /documents/:kind/:name/reapply": editors, "POST /documents/:kind/:name/reapply": editors,
	"GET /documents/:kind/:name/accept": editors, "POST /documents/:kind/:name/accept": editors,
	"GET /documents/:kind/:name/end": editors, "POST /documents/:kind/:name/end": editors,
	"GET /changes/:id/again": editors, "POST /changes/:id/again": editors,
	"POST /changes/:id/approve": editors, "POST /changes/:id/reject": editors, "POST /changes/:id/comment": editors, "POST /changes/:id/review-glass": editors,
	"POST /api/v1/changes/:id/approve": editors, "POST /api/v1/changes/:id/reject": editors,
	"POST /api/v1/changes/:id/comment": editors, "POST /api/v1/changes/:id/review-glass": editors,
	"GET /api/v1/changes": readers, "GET /api/v1/changes/:id": readers,

	"POST /api/v1/changes":  editors,
	"GET /pools/:name/edit": editors, "POST /pools/:name/edit": editors,
	"GET /autoscaler/edit": editors, "POST /autoscaler/edit": editors, "GET /settings": editors, "POST /settings": editors,
	"GET /runtime-classes": readers, "GET /runtime-classes/edit": editors, "POST /runtime-classes/edit": editors,
	"GET /runtime-classes/copy": editors, "POST /runtime-classes/copy": editors,
	"GET /import": readers, "POST /import": readers, "POST /api/v1/imports": readers,
	"GET /documents/export": readers, "GET /api/v1/documents/export": readers,
	"GET /new-pool": editors, "POST /new-pool": editors, "GET /freeze": editors, "POST /freeze": editors,
	"GET /hold": editors, "POST /hold": editors, "GET /release": editors, "POST /release": editors,
	"GET /documents/:kind/:name/remove": editors, "POST /documents/:kind/:name/remove": editors,
	"GET /changes/:id/revert": editors, "POST /changes/:id/revert": editors,
}

func TestAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t, Start(t))
	s.addPool(t, "default")
	s.as(t, auth.Editor).get("/pools/default/edit").set("weight", "5").press("Review").apply().is(http.StatusOK, "Change 1")

	t.Run("every route with every role", func(t *testing.T) {
		concrete := strings.NewReplacer(":name", "default", ":id", "1", ":kind", "PoolOverride")
		for _, role := range append([]auth.Role{""}, auth.Roles...) {
			v := s.as(t, role)
			form := url.Values{"csrf": {v.get("/sign-in").values.Get("csrf")}}.Encode()
			if role != "" {
				token, err := s.Accounts.IssueToken(t.Context(), auth.CommandLine, auth.TokenRequest{Name: "ci", Role: role})
				Check(t, err)
				v.header.Set("Authorization", "Bearer "+token)
			}
			for _, route := range s.routes {
				rule, known := rules[route.Method+" "+route.Path]
				if !known {
					t.Fatalf("%s %s has no rule", route.Method, route.Path)
				}
				if rule == anyone {
					continue
				}
				p := v.send(route.Method, concrete.Replace(route.Path)+"?pool=default", form)
				refused := p.StatusCode == http.StatusUnauthorized || p.StatusCode == http.StatusForbidden || p.Request.URL.Path == "/sign-in"
				if allowed := slices.Contains(members[rule], role); refused == allowed || p.StatusCode >= 500 {
					t.Errorf("%s %s as %q: %s", route.Method, route.Path, role, p.Status)
				}
			}
		}
		s.has(t, "default", "5", "weight")
	})

	t.Run("a viewer previews manifests", s.previewsManifests)

	t.Run("a forged form is refused", func(t *testing.T) {
		v := s.as(t, auth.Editor)
		v.get("/changes/1/revert").set("csrf", "guess").apply().is(http.StatusForbidden, "did not come from")
		review := v.get("/changes/1/revert")
		v.header.Set("Sec-Fetch-Site", "cross-site")
		review.apply().is(http.StatusForbidden, "did not come from")
		v.send(http.MethodPost, "/api/v1/changes", `{"revert": 1, "reason": "x"}`).is(http.StatusUnauthorized, "bearer token")
		s.has(t, "default", "5", "weight")
	})

	t.Run("signing out ends every copy of the cookie", func(t *testing.T) {
		v, thief := s.as(t, auth.Viewer), s.as(t, "")
		home := v.get("/")
		thief.client.Jar.SetCookies(home.Request.URL, v.client.Jar.Cookies(home.Request.URL))
		thief.get("/").is(http.StatusOK, "Sign out")
		v.send(http.MethodPost, "/sign-out", "csrf="+home.doc.Find("[name=csrf]").AttrOr("value", ""))
		if path := thief.get("/").Request.URL.Path; path != "/sign-in" {
			t.Errorf("the copy still reaches %s", path)
		}
		thief.header.Set("HX-Request", "true")
		if p := thief.get("/changes"); p.Header.Get("HX-Redirect") != "/sign-in?next=%2Fchanges" {
			t.Errorf("a live region got %s, %v", p.Status, p.Header)
		}
	})

	t.Run("signing in leads back, but never off the site", func(t *testing.T) {
		Check(t, s.Accounts.AddUser(t.Context(), auth.CommandLine, "reader", "a long password", auth.Grant{Role: auth.Viewer}))
		for next, want := range map[string]string{"/changes/1": "/changes/1", "//127.0.0.1:1/x": "/", `/\127.0.0.1:1`: "/", "http://127.0.0.1:1": "/"} {
			p := s.as(t, "").get("/sign-in?next="+url.QueryEscape(next)).set("username", "reader").set("password", "wrong").press("Sign in")
			p = p.is(http.StatusUnauthorized, "is wrong").set("password", "a long password").press("Sign in")
			if p.Request.URL.String() != s.url+want {
				t.Errorf("%s led to %s", next, p.Request.URL)
			}
		}
	})

	t.Run("headers", func(t *testing.T) {
		p := s.as(t, "").get("/sign-in")
		if cookie := p.Cookies()[0]; !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure {
			t.Errorf("cookie: %v", cookie)
		}
		if policy := p.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("policy: %s", policy)
		}
		behindTLS := s.as(t, "")
		behindTLS.header.Set("X-Forwarded-Proto", "https")
		if !behindTLS.get("/sign-in").Cookies()[0].Secure {
			t.Error("the cookie must be Secure behind TLS")
		}
	})
}
