package store_test

import (
	"cmp"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/store"
)

func open(t *testing.T, dir string) *store.Store {
	t.Helper()
	db, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func appendEvent(t *testing.T, db *store.Store) error {
	return db.Update(t.Context(), func(tx store.Tx) error {
		return tx.Append(t.Context(), time.Now(), store.Event{Type: "test", Actor: "someone", Body: `{"a":1}`})
	})
}

// tamper runs SQL as someone with the file would.
func tamper(t *testing.T, dir, statement string) error {
	raw, err := sql.Open("sqlite3", filepath.Join(dir, store.File))
	if err != nil {
		t.Fatal(err)
	}
	defer raw.Close()
	_, err = raw.Exec(statement)
	return err
}

func TestWritersInSeveralProcessesKeepOneChain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	var writers sync.WaitGroup
	for range 4 {
		writers.Go(func() {
			db, err := store.Open(t.Context(), dir)
			if err != nil {
				t.Error(err)
				return
			}
			defer db.Close()
			for range 10 {
				if err := appendEvent(t, db); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if head, err := open(t, dir).Verify(t.Context()); err != nil || head.Seq != 40 {
		t.Errorf("head %d, error %v", head.Seq, err)
	}
	if info, err := os.Stat(filepath.Join(dir, store.File)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the database must be its owner's alone: %v, %v", info, err)
	}
}

func TestVerifyFindsTampering(t *testing.T) {
	for statement, want := range map[string]string{
		`UPDATE events SET actor = 'else' WHERE seq = 2`:                                            "entry 2 does not match",
		`UPDATE events SET body = '{"a":2}' WHERE seq = 3`:                                          "entry 3 does not match",
		`DELETE FROM events WHERE seq = 2`:                                                          "entry 2 is missing",
		`UPDATE events SET seq = -seq WHERE seq < 3; UPDATE events SET seq = 3 + seq WHERE seq < 0`: "entry 1 does not match",
	} {
		dir := t.TempDir()
		db := open(t, dir)
		if err := errors.Join(appendEvent(t, db), appendEvent(t, db), appendEvent(t, db)); err != nil {
			t.Fatal(err)
		}
		if err := tamper(t, dir, statement); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s: the triggers let it through: %v", statement, err)
		}
		if err := tamper(t, dir, "DROP TRIGGER events_are_not_updated; DROP TRIGGER events_are_not_deleted;"+statement); err != nil {
			t.Fatal(err)
		}
		if _, err := db.Verify(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	dir := t.TempDir()
	open(t, dir)
	if err := tamper(t, dir, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`); err != nil {
		t.Fatal(err)
	}
	if _, err := store.Open(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "upgrade Berth") {
		t.Errorf("got %v", err)
	}
}

func TestAFollowerGetsEachLaterRevisionOnceItIsCommitted(t *testing.T) {
	db, err := store.InMemory(t.Context())
	check(t, err)
	defer db.Close()
	ref, refused := document.Ref{Kind: "Cluster", Name: "a"}, errors.New("refused")
	add := func(ref document.Ref, number int, outcome error) {
		err := db.Update(t.Context(), func(tx store.Tx) error {
			return cmp.Or(tx.AddRevision(t.Context(), document.Revision{Ref: ref, Number: number}), outcome)
		})
		if !errors.Is(err, outcome) {
			t.Fatal(err)
		}
	}
	var told []int
	add(ref, 1, nil)
	check(t, db.Follow(t.Context(), ref, func(r document.Revision) { told = append(told, r.Number) }))
	add(ref, 2, nil)
	add(ref, 1, nil) // as a change's second cluster does
	add(ref, 3, refused)
	add(document.Ref{Kind: "Cluster", Name: "b"}, 4, nil)
	if !slices.Equal(told, []int{1, 2}) {
		t.Errorf("told of %v", told)
	}
}
