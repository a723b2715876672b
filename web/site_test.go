package web_test

import (
	"crypto/rand"
	"io"
	"log/slog"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/PuerkitoBio/goquery"
	"github.com/labstack/echo/v4"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/backend"
	"github.com/berth-dev/berth/internal/backend/kube"
	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/web"
)

// The cluster's name has the characters that EKS puts in one.
const clusterName = "arn:aws:eks:eu-west-1:1:cluster/prod"

func TestMain(m *testing.M) { Share(m.Run) }

// site is Berth's handler on an API server and a real database.
type site struct {
	Box
	web.Config
	cluster *kube.Cluster
	member  *backend.Member
	changes change.Config
	routes  []*echo.Route
	url     string
}

func newSite(t *testing.T, box Box) *site { return newSiteAt(t, box, time.Now) }

// newSiteAt gives the change service a clock of its own.
func newSiteAt(t *testing.T, box Box, now func() time.Time, beforeRun ...func(*kube.Cluster)) *site {
	db, err := store.Open(t.Context(), t.TempDir())
	Check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	s, log := &site{Box: box, cluster: Connect(t, clusterName, box.Config, beforeRun...)}, slog.New(slog.NewTextHandler(t.Output(), nil))
	s.member, err = backend.NewMember(t.Context(), s.cluster, nil, db)
	Check(t, err)
	s.changes = change.Config{
		Store: db, Backends: []change.Backend{s.member}, Now: now, Log: log,
		Kinds: kind.All,
	}
	accounts := auth.Accounts{Store: db, Now: time.Now, Throttle: &auth.Throttle{}, HashCost: auth.HashCost{Kibibytes: 8, Passes: 1}}
	s.changes.Departed = accounts.Departed
	s.Config = web.Config{
		Changes:    change.New(s.changes),
		Accounts:   accounts,
		CookieKeys: [2][]byte{make([]byte, 32), make([]byte, 32)},
		Now:        time.Now,
		Log:        log,
	}
	s.Access.TrustedProxies = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
	s.Removals = removal.NewLog(db, s.Changes, now)
	handler := web.New(s.Config)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	s.routes, s.url = handler.Routes(), server.URL
	return s
}

// addPool adds a pool with a node in each of the zones a and b.
func (s *site) addPool(t *testing.T, name string, patches ...string) {
	var objects fixture.Cluster
	objects.Pool(name, patches...)
	objects.Node(fixture.Node{Name: name + "-a", Pool: name})
	objects.Node(fixture.Node{Name: name + "-b", Pool: name, Zone: "b"})
	s.Fill(t, s.cluster, &objects)
}

func (s *site) has(t *testing.T, poolName, want string, path ...string) {
	t.Helper()
	if got := s.Get(t, pool.Ref(poolName)).At("spec").At(path...); got != fixture.YAML(want) {
		t.Errorf("%s is %s, want %s", tree.Pointer(path...), got, fixture.YAML(want))
	}
}

// visitor is a browser without JavaScript.
type visitor struct {
	t      *testing.T
	site   *site
	client *http.Client
	header http.Header
}

// as signs a new account in. An empty role stays signed out.
func (s *site) as(t *testing.T, role auth.Role) *visitor { return s.granted(t, auth.Grant{Role: role}) }

func (s *site) granted(t *testing.T, grant auth.Grant) *visitor {
	jar, _ := cookiejar.New(nil)
	v := &visitor{t: t, site: s, client: &http.Client{Jar: jar}, header: http.Header{}}
	if name, password := string(grant.Role)+"-"+rand.Text(), rand.Text(); grant.Role != "" {
		Check(t, s.Accounts.AddUser(t.Context(), auth.CommandLine, name, password, grant))
		v.get("/sign-in").set("username", name).set("password", password).press("Sign in").is(http.StatusOK, "Sign out")
	}
	return v
}

// page is a response, with its main form as a browser would send it.
type page struct {
	*visitor
	*http.Response
	body   string
	doc    *goquery.Document
	values url.Values
}

func (v *visitor) get(path string) *page { return v.send(http.MethodGet, path, "") }

func (v *visitor) send(method, path, body string) *page {
	v.t.Helper()
	request, err := http.NewRequest(method, v.site.url+path, strings.NewReader(body))
	Check(v.t, err)
	request.Header = v.header.Clone()
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := v.client.Do(request)
	Check(v.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	Check(v.t, err)
	p := &page{visitor: v, Response: response, body: string(content), values: url.Values{}}
	p.doc, err = goquery.NewDocumentFromReader(strings.NewReader(p.body))
	Check(v.t, err)
	for _, control := range p.doc.Find("main form [name]:not(button)").EachIter() {
		switch name := control.AttrOr("name", ""); {
		case control.Is("select"):
			p.values.Add(name, control.Find("option[selected]").AttrOr("value", ""))
		case control.Is("textarea"):
			p.values.Add(name, control.Text())
		case control.Is("[checked]") || !control.Is("[type=checkbox], [type=radio]"):
			p.values.Add(name, control.AttrOr("value", "on"))
		}
	}
	return p
}

// set fills in a control, which the page must have.
func (p *page) set(name string, values ...string) *page {
	p.t.Helper()
	if p.doc.Find(`main [name="`+name+`"]`).Length() == 0 {
		p.t.Fatalf("no control %q on this page:\n%s", name, p.text())
	}
	p.values[name] = values
	return p
}

func (p *page) labelled(selector, label string) *goquery.Selection {
	p.t.Helper()
	for _, element := range p.doc.Find(selector).EachIter() {
		if strings.Contains(strings.Join(strings.Fields(element.Text()), " "), label) {
			return element
		}
	}
	p.t.Fatalf("no %s %q on this page:\n%s", selector, label, p.text())
	return nil
}

func (p *page) press(label string) *page {
	p.t.Helper()
	p.values.Set("do", p.labelled("main button", label).AttrOr("value", ""))
	return p.send(http.MethodPost, p.Request.URL.RequestURI(), p.values.Encode())
}

func (p *page) follow(label string) *page {
	p.t.Helper()
	return p.get(p.labelled("a", label).AttrOr("href", ""))
}

// apply gives a reason on a review page, acknowledges any warnings, and goes ahead.
func (p *page) apply() *page {
	p.t.Helper()
	return p.confirm("Apply to")
}

func (p *page) confirm(button string) *page {
	p.t.Helper()
	p.values.Set("review.acknowledge", "on")
	return p.set("review.reason", "because").press(button)
}

func (p *page) text() string { return strings.Join(strings.Fields(p.doc.Text()), " ") }

func (p *page) is(status int, parts ...string) *page {
	p.t.Helper()
	for _, part := range parts {
		if p.StatusCode != status || !strings.Contains(p.text(), part) {
			p.t.Fatalf("want %d with %q; got %d: %s", status, part, p.StatusCode, p.text())
		}
	}
	return p
}

// lacks fails if the page has any of the parts.
func (p *page) lacks(parts ...string) *page {
	p.t.Helper()
	for _, part := range parts {
		if strings.Contains(p.text(), part) {
			p.t.Fatalf("want no %q; got %s", part, p.text())
		}
	}
	return p
}
