package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/sandbox"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
)

// A limit on the size of the server's files stands in for a small disk, which only root could mount.
func TestAFullDiskSaysSo(t *testing.T) {
	t.Parallel()
	box := quiet(t)
	addresses, err := sandbox.FreeAddresses(1)
	Check(t, err)
	s := serve(t, box.Kubeconfig(), "--metrics-listen", addresses[0])
	s.awaitPods(t, "default", 2)
	s.local("user", "create", "ada", "--role", "viewer")
	person := withCookies(t)
	fetch(t, person, s.local("user", "link", "ada", "--url", s.client.URL)).is(http.StatusOK)
	link := s.local("user", "link", "ada", "--url", s.client.URL)
	apply := func() result {
		return s.berth(s.client.Token, override("heavy", "pool: default, weight: 9"), "apply", "-f", "-", "--reason", "x", "--yes")
	}
	get := func(address string) answer { return fetch(t, http.DefaultClient, address) }

	var unlimited unix.Rlimit
	Check(t, unix.Prlimit(s.process.ID(), unix.RLIMIT_FSIZE, nil, &unlimited))
	log, err := os.Stat(filepath.Join(s.dir, store.File+"-wal"))
	Check(t, err)
	Check(t, unix.Prlimit(s.process.ID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: uint64(log.Size()), Max: unlimited.Max}, nil))

	apply().exits(1, "data directory is full", "Free some space")
	if weight := box.Get(t, pool.Ref("default")).At("spec", "weight"); weight != tree.Absent {
		t.Errorf("the weight became %s, with no record", weight)
	}
	Check(t, fetch(t, withCookies(t), link).is(http.StatusServiceUnavailable).lacks("data directory is full"))
	Check(t, get(s.client.URL+"/readyz").is(http.StatusServiceUnavailable).lacks("disk is full"))
	Check(t, get("http://"+addresses[0]+"/metrics").lacks("berth_disk_full 1", "berth_disk_free_bytes "))
	if !strings.Contains(s.process.Output(), "disk is full") {
		t.Error("the log does not say so")
	}

	t.Log("reading goes on, and all is well again as soon as there is room")
	get(s.client.URL + "/healthz").is(http.StatusOK)
	fetch(t, person, s.client.URL+"/changes").is(http.StatusOK)
	s.berth(s.client.Token, "", "history").exits(0)
	Check(t, unix.Prlimit(s.process.ID(), unix.RLIMIT_FSIZE, &unlimited, nil))
	get(s.client.URL + "/readyz").is(http.StatusOK)
	Check(t, get("http://"+addresses[0]+"/metrics").lacks("berth_disk_full 0"))
	apply().exits(0, "Change 1 applied")
}
