package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/auth"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture returns a data directory with the database as a schema's Berth left it.
func fixture(t *testing.T, version string) string {
	t.Helper()
	dump, err := os.ReadFile("testdata/" + version + ".sql")
	if err != nil {
		t.Fatalf("%v; make it with `go test ./e2e -run TestFixtureDatabase -dump`", err)
	}
	dir := t.TempDir()
	check(t, tamper(t, dir, string(dump)))
	return dir
}

func TestEverySchemaOpens(t *testing.T) {
	migrations, err := filepath.Glob("migrations/*.sql")
	if err != nil || len(migrations) == 0 {
		t.Fatalf("found %v, %v", migrations, err)
	}
	const firstReleased = 4
	for _, migration := range migrations[firstReleased-1:] {
		version, _, _ := strings.Cut(filepath.Base(migration), "_")
		t.Run(version, func(t *testing.T) {
			ctx, db := t.Context(), open(t, fixture(t, version))
			accounts := auth.Accounts{Store: db, Now: time.Now}
			_, err := accounts.SignIn(ctx, "admin", "the fixture's password")
			check(t, err)
			if actor, err := accounts.ByToken(ctx, "the fixture's token"); err != nil || actor.Role != auth.Editor {
				t.Errorf("the token is %+v, %v", actor, err)
			}
			if events, err := db.ChangeEvents(ctx, 1, 1); err != nil || len(events) < 2 || events[0].Actor != "ci" {
				t.Errorf("the change is %+v, %v", events, err)
			}
			if ledgers, err := db.Ledgers(ctx, "sandbox"); err != nil || len(ledgers) != 1 {
				t.Errorf("the ledgers are %+v, %v", ledgers, err)
			}

			tokens, err := accounts.Tokens(ctx, auth.CommandLine)
			check(t, err)
			check(t, accounts.RevokeToken(ctx, auth.CommandLine, tokens[0].ID))
			held, err := accounts.RoleHolders(ctx, time.Time{}, time.Now().AddDate(100, 0, 0))
			if err != nil || len(held) != 2 || held[0].Role != auth.Editor || held[0].To.IsZero() || held[1].Role != auth.Admin || !held[1].To.IsZero() {
				t.Errorf("the roles were held by %+v, %v", held, err)
			}
			_, err = db.Verify(ctx)
			check(t, err)
		})
	}
}
