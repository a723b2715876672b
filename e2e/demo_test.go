package e2e

import (
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/mxschmitt/playwright-go"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

func TestTheDemoStopsEverythingAndKeepsItsData(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	addresses, err := sandbox.FreeAddresses(1)
	Check(t, err)
	s := &server{t: t, client: api.Client{URL: "http://" + addresses[0], HTTP: http.DefaultClient}}
	start := func() (printed func(pattern string) string) {
		began := time.Now()
		cmd := exec.Command(filepath.Join(binaries, "demo"), "-berth", filepath.Join(binaries, "berth"), "-dir", dir, "-listen", addresses[0])
		s.process, err = sandbox.Spawn(cmd, filepath.Join(dir, "demo.log"))
		Check(t, err)
		t.Cleanup(s.process.Stop)
		Eventually(t, func() error {
			Check(t, s.process.Err())
			return Unless(strings.Contains(s.process.Output(), "Ctrl-C"), "it has printed:\n%s", s.process.Output())
		})
		t.Log("started in", time.Since(began))
		output := s.process.Output()
		return func(pattern string) string { return regexp.MustCompile(pattern).FindStringSubmatch(output)[1] }
	}

	printed := start()
	s.client.Token = printed(`BERTH_TOKEN=(\S+)`)
	password := printed(`auditor +(\S+)`)
	_, err = s.client.Apply(t.Context(), because(request(t, override("gpu", "clusters: [prod-eu], pool: gpu, weight: 77"))))
	Check(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", printed(`KUBECONFIG=(\S+)`))
	Check(t, err)
	s.process.Stop()
	for _, address := range []string{addresses[0], strings.TrimPrefix(config.Host, "https://")} {
		Eventually(t, func() error {
			conn, err := net.Dial("tcp", address)
			return Unless(err != nil || conn.Close() != nil, "%s still answers", address)
		})
	}

	printed = start()
	b := s.newTab(t, true)
	b.open(printed(`(http\S+/sign-in/link\S+)`))
	b.follow("Fleet")
	b.sees(".member:has-text('Staging')", "7 Ready")
	Check(t, b.Locator("main").GetByRole("link", playwright.LocatorGetByRoleOptions{Name: "Production", Exact: new(true)}).Click())
	b.follow("gpu")
	b.sees("#settings", "77")
	b.follow("Revision 1")
	b.press("Sign out")
	b.fill("Name", "auditor")
	b.fill("Password", password)
	b.press("Sign in")
	b.sees("#pool-default", "vCPU")
}
