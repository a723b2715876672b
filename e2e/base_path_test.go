package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/PuerkitoBio/goquery"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

const basePath = "/tools/berth"

func withCookies(t *testing.T) *http.Client {
	jar, err := cookiejar.New(nil)
	Check(t, err)
	return &http.Client{Jar: jar}
}

// behindProxy restarts the server under basePath. A request for anything else on the proxy's host fails the test.
func (s *server) behindProxy(t *testing.T) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.address})
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.URL.Path+"/", basePath+"/") {
			t.Errorf("%s, from %s, is outside the base path", r.URL, r.Referer())
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)
	s.process.Stop()
	s.client.URL = front.URL + basePath
	s.env = append(s.env, "BERTH_PUBLIC_URL="+s.client.URL, "BERTH_TRUSTED_PROXY=127.0.0.1")
	s.start()
}

func testBasePath(t *testing.T, box Box) {
	box.Put(t, "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, handler: kata}")
	box.Put(t, deployment("web", "web", 1, ""))
	hook := &receiver{tried: map[string]bool{}}
	listener := httptest.NewServer(hook.handle(t))
	t.Cleanup(listener.Close)
	s := serve(t, box.Kubeconfig())
	s.env = []string{"BERTH_WEBHOOK_URL=" + listener.URL, "BERTH_WEBHOOK_SECRET=" + hookSecret}
	s.behindProxy(t)
	site := s.client.URL

	t.Log("forms, previews and live parts work in a browser")
	b := s.newTab(t, true)
	b.open(regexp.MustCompile(`http://\S+/setup\S+`).FindString(s.process.Output()))
	b.fill("Name", "admin")
	b.fill("Password", "a password of some length")
	b.press("Create the account")
	b.follow("default")
	b.follow("Edit pool")
	b.unfold("Labels and taints")
	b.press("Add label")
	b.press("Remove label 1")
	b.fill("Weight", "7")
	b.sees("#impact", "Changes 1 field")
	b.press("Review the change")
	b.fill("Reason", "Through the proxy")
	b.press("Apply to sandbox")
	b.sees("h1", "Change 1")
	b.follow("History")
	b.sees("#history", "Through the proxy")
	s.berth(s.client.Token, "", "revert", "1", "--reason", "From a script", "--yes").exits(0, site+"/changes/2")
	b.follow("Pools")
	s.berth(s.client.Token, override("live", "pool: default, limits: {cpu: 777}"), "apply", "-f", "-", "--reason", "x", "--yes").exits(0)
	b.sees("#live", "777")
	hook.await(t, "finished", site+"/changes/1")
	cookies, err := b.Context().Cookies()
	Check(t, err)
	for _, cookie := range cookies {
		if cookie.Path != basePath+"/" {
			t.Errorf("the cookie %s has the path %s", cookie.Name, cookie.Path)
		}
	}

	t.Log("every address on every page stays under the base path, and answers")
	admin := withCookies(t)
	fetch(t, admin, s.local("user", "link", "admin", "--url", site)).is(http.StatusOK)
	visited := crawl(t, admin, site)
	for _, path := range []string{
		"/pools/default/edit", "/changes/3/revert", "/autoscaler/edit", "/zones/edit", "/runtime-classes/edit", "/admin/new-token", "/static/berth.js",
	} {
		if !visited[basePath+path] {
			t.Errorf("the crawl did not reach %s, only %v", path, slices.Sorted(maps.Keys(visited)))
		}
	}
	Check(t, fetch(t, admin, site+"/api/v1/openapi.json").lacks(`"url": "`+basePath+`/api/v1"`))

	t.Log("so do the ways to the sign-in page")
	if to := fetch(t, http.DefaultClient, site+"/fleet").url; to != site+"/sign-in?next=%2Ffleet" {
		t.Errorf("sent to %s", to)
	}
	poll := fetch(t, http.DefaultClient, site+"/", "HX-Request", "true", "X-Request-Id", "from-the-proxy").header
	if poll.Get("HX-Redirect") != basePath+"/sign-in?next=%2F" || poll.Get("X-Request-Id") != "from-the-proxy" {
		t.Errorf("a poll got %v", poll)
	}
	fetch(t, http.DefaultClient, "http://"+s.address+"/readyz").is(http.StatusOK) // as a probe asks
}

// crawl follows links, sources and polls, once for each path and set of parameters. It returns the paths.
func crawl(t *testing.T, client *http.Client, start string) map[string]bool {
	paths, asked := map[string]bool{}, map[string]bool{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		page := fetch(t, client, queue[0]).is(http.StatusOK)
		if !strings.HasPrefix(page.header.Get("Content-Type"), "text/html") {
			continue
		}
		here, err := url.Parse(page.url)
		Check(t, err)
		doc, err := goquery.NewDocumentFromReader(strings.NewReader(page.body))
		Check(t, err)
		for _, element := range doc.Find("*").Nodes {
			for _, attribute := range element.Attr {
				// Of any attribute, so that one which the server does not know to be an address is found too.
				text := attribute.Key == "value" || strings.HasPrefix(attribute.Key, "aria-")
				if !text && strings.HasPrefix(attribute.Val, "/") && !strings.HasPrefix(attribute.Val, basePath+"/") {
					t.Errorf("%s has %s=%q", page.url, attribute.Key, attribute.Val)
				}
				to, err := here.Parse(attribute.Val)
				if !slices.Contains([]string{"href", "src", "hx-get"}, attribute.Key) || err != nil || to.Host != here.Host {
					continue
				}
				if key := fmt.Sprint(to.Path, slices.Sorted(maps.Keys(to.Query()))); !asked[key] {
					asked[key], paths[to.Path], queue = true, true, append(queue, to.String())
				}
			}
		}
	}
	return paths
}
