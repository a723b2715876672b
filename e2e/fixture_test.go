package e2e

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/store"
)

var dump = flag.Bool("dump", false, "write the present schema's fixture to internal/store/testdata; needs sqlite3")

// TestFixtureDatabase fills a database through the binary, for internal/store to open after every later migration.
func TestFixtureDatabase(t *testing.T) {
	if !*dump {
		t.Skip("run with -dump after adding a migration")
	}
	s := serve(t, quiet(t).Kubeconfig())
	s.awaitPods(t, "default", 2)
	s.berth("", "the fixture's password", "user", "create", "admin", "--role", "admin", "--password-stdin", "--data-dir", s.dir).exits(0)
	s.berth(s.client.Token, override("default", "pool: default, limits: {cpu: 64}"), "apply", "-f", "-", "--reason", "More room", "--yes").
		exits(0, "Change 1 applied")
	s.process.Stop()

	sqlite := func(command string) string {
		out, err := exec.Command("sqlite3", filepath.Join(s.dir, store.File), command).Output()
		Check(t, err)
		return string(out)
	}
	// No random secret is kept, and the token becomes one that the test can name.
	sqlite(fmt.Sprintf(`DELETE FROM secrets; DELETE FROM credentials WHERE purpose != 'token'; UPDATE credentials SET digest = '%x'`,
		sha256.Sum256([]byte("the fixture's token"))))
	version := strings.TrimSpace(sqlite(`SELECT printf('%05d', max(version_id)) FROM goose_db_version`))
	file, err := os.OpenFile("../internal/store/testdata/"+version+".sql", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	Check(t, err)
	defer file.Close()
	_, err = file.WriteString(sqlite(".dump"))
	Check(t, err)
}
