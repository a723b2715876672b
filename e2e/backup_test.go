package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-dev/berth/internal/store"
)

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	s := serve(t, quiet(t).Kubeconfig())
	s.awaitPods(t, "default", 2)
	s.berth(s.client.Token, override("o", "pool: default, weight: 5"), "apply", "-f", "-", "--reason", "Before the backup", "--yes").exits(0)
	local := func(args ...string) result { return s.berth("", "", append(args, "--data-dir", s.dir)...) }

	file := filepath.Join(t.TempDir(), "backup.db")
	_, head, _ := strings.Cut(local("backup", file).exits(0, "Wrote and verified"), "head ")
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("a backup must be its owner's alone: %v, %v", info, err)
	}
	later := s.local("token", "create", "later", "--role", "viewer")
	local("backup", file).exits(1, "exists already")
	local("restore", file).exits(1, "another Berth is serving")

	s.process.Stop()
	before := s.local("verify")
	local("restore", s.kubeconfig).exits(1, "not a database")
	local("restore", file).exits(0, head, "The replaced database is in")
	kept, _ := filepath.Glob(filepath.Join(s.dir, "replaced-*", store.File))
	if len(kept) != 1 {
		t.Fatalf("kept %v", kept)
	}
	s.berth("", "", "verify", "--data-dir", filepath.Dir(kept[0])).exits(0, before)

	s.start()
	s.awaitPods(t, "default", 2)
	s.berth(later, "", "history").exits(1, "unknown or revoked")
	s.berth(s.client.Token, "", "history").exits(0, "Before the backup")
	s.berth(s.client.Token, "", "revert", "1", "--reason", "After the restore", "--yes").exits(0, "Change 2 applied")
	local("verify").exits(0, "History is intact")
}
