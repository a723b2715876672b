package e2e

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mxschmitt/playwright-go"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

var screenshots = flag.String("screenshots", "", "keep the journeys' pictures in this `folder`")

var closeBrowser = func() {}

// browser fetches Playwright's driver, and Chromium too if there is none on this machine.
var browser = sync.OnceValues(func() (playwright.Browser, error) {
	if node, err := exec.LookPath("node"); err == nil && os.Getenv("PLAYWRIGHT_NODEJS_PATH") == "" {
		if err := os.Setenv("PLAYWRIGHT_NODEJS_PATH", node); err != nil {
			return nil, err
		}
	}
	options := &playwright.RunOptions{SkipInstallBrowsers: true, Browsers: []string{"chromium"}}
	if err := playwright.Install(options); err != nil {
		return nil, fmt.Errorf("fetch Playwright's driver (with Node.js on PATH, only its npm package is needed): %w", err)
	}
	launch := playwright.BrowserTypeLaunchOptions{Args: []string{"--disable-quic"}}
	path := findChromium()
	options.SkipInstallBrowsers = path != ""
	if path != "" {
		launch.ExecutablePath = &path
	} else if playwright.Install(options) != nil {
		launch.ExecutablePath = new(installChromium())
		if *launch.ExecutablePath == "" {
			return nil, errors.New("no Chromium, and it could not be installed. Run `sudo apt-get install chromium`, " +
				"or set BERTH_CHROMIUM to a Chrome or Chromium")
		}
	}
	driver, err := playwright.Run(options)
	if err != nil {
		return nil, err
	}
	closeBrowser = func() { _ = driver.Stop() } // It takes the browser with it.
	return driver.Chromium.Launch(launch)
})

// findChromium prefers the headless shell, which takes a third of the processor time.
func findChromium() string {
	for _, name := range []string{os.Getenv("BERTH_CHROMIUM"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// installChromium succeeds only as root on Debian and its kin, as in a container.
func installChromium() string {
	if os.Geteuid() == 0 && exec.Command("apt-get", "update").Run() == nil {
		_ = exec.Command("apt-get", "install", "--yes", "chromium-headless-shell").Run() // The search tells.
	}
	return findChromium()
}

// tab is a person's browser. Any script error, CSP violation or request to another site fails the test.
type tab struct {
	playwright.Page
	t *testing.T
}

// newTab lets the browser visit only the server, and the other sites named.
func (s *server) newTab(t *testing.T, javaScript bool, others ...string) tab {
	b, err := browser()
	Check(t, err)
	context, err := b.NewContext(playwright.BrowserNewContextOptions{
		BaseURL: &s.client.URL, JavaScriptEnabled: &javaScript, TimezoneId: new("Europe/Paris"),
		Viewport: &playwright.Size{Width: 1360, Height: 860},
	})
	Check(t, err)
	context.SetDefaultTimeout(float64(Patience.Milliseconds()))
	page, err := context.NewPage()
	Check(t, err)

	var (
		mu       sync.Mutex
		problems []string
	)
	note := func(problem string) {
		mu.Lock()
		defer mu.Unlock()
		problems = append(problems, problem)
	}
	page.OnPageError(func(err error) { note(err.Error()) })
	page.OnConsole(func(message playwright.ConsoleMessage) {
		// A refused form, and a poll while the server is down, are reported by the browser and by htmx, and are meant.
		meant := regexp.MustCompile(`^(Failed to load resource|htmx:(sendError|afterRequest|sendAbort)|Response Status Error Code)`)
		if strings.Contains(message.Text(), "Content Security Policy") || message.Type() == "error" && !meant.MatchString(message.Text()) {
			note(message.Text())
		}
	})
	page.OnResponse(func(response playwright.Response) {
		known := slices.ContainsFunc(append(others, s.client.URL), func(site string) bool { return strings.HasPrefix(response.URL(), site) })
		if !known || strings.Contains(response.URL(), "/static/") && !response.Ok() {
			note(fmt.Sprint(response.Status(), " from ", response.URL()))
		}
	})
	t.Cleanup(func() {
		if text, err := page.Locator("main").InnerText(); t.Failed() && err == nil {
			t.Logf("%s shows:\n%s", page.URL(), text)
		}
		_ = context.Close() // The test is over either way.
		mu.Lock()
		defer mu.Unlock()
		for _, problem := range problems {
			t.Error("in the browser:", problem)
		}
	})
	return tab{Page: page, t: t}
}

// signIn makes an account named after the role, and signs it in with its password.
func (s *server) signIn(t *testing.T, role string, javaScript bool) tab {
	password, b := s.local("user", "create", role, "--role", role), s.newTab(t, javaScript)
	b.open("/")
	b.fill("Name", role)
	b.fill("Password", password)
	b.press("Sign in")
	b.sees("header", "Sign out")
	return b
}

func (b tab) open(url string) {
	b.t.Helper()
	_, err := b.Goto(url)
	Check(b.t, err)
}

func (b tab) field(label string) playwright.Locator { return b.GetByLabel(label).First() }

func (b tab) fill(label, value string) {
	b.t.Helper()
	Check(b.t, b.field(label).Fill(value))
}

func (b tab) press(button string) {
	b.t.Helper()
	Check(b.t, b.GetByRole("button", playwright.PageGetByRoleOptions{Name: button}).Click())
	// One that adds or removes a row stays until its list has been swapped.
	Check(b.t, b.Locator("button.htmx-request").WaitFor(playwright.LocatorWaitForOptions{State: playwright.WaitForSelectorStateDetached}))
}

// unfold opens a section of a form, which must be closed.
func (b tab) unfold(title string) {
	b.t.Helper()
	Check(b.t, b.Locator(fmt.Sprintf(".fold:not([open]) > summary > h2:text-is(%q)", title)).Click())
}

func (b tab) follow(link string) {
	b.t.Helper()
	Check(b.t, b.GetByRole("link", playwright.PageGetByRoleOptions{Name: link, Exact: new(true)}).First().Click())
}

// sees waits until an element shows a text.
func (b tab) sees(selector, text string) {
	b.t.Helper()
	Check(b.t, b.Locator(selector, playwright.PageLocatorOptions{HasText: text}).First().WaitFor())
}

func (b tab) texts(selector string) []string {
	b.t.Helper()
	texts, err := b.Locator(selector).AllInnerTexts()
	Check(b.t, err)
	return texts
}

func (b tab) picture(name string) {
	b.t.Helper()
	if *screenshots != "" {
		// Hiding the caret takes an inline style, which the CSP forbids.
		_, err := b.Screenshot(playwright.PageScreenshotOptions{
			Path: new(filepath.Join(*screenshots, name+".png")), Caret: playwright.ScreenshotCaretInitial,
		})
		Check(b.t, err)
	}
}

func (b tab) choose(label, value string) {
	b.t.Helper()
	_, err := b.field(label).SelectOption(playwright.SelectOptionValues{Values: &[]string{value}})
	Check(b.t, err)
}
