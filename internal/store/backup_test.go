package store_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/store"
)

func restore(t *testing.T, file, dir string) (store.Restored, error) {
	return store.Restore(t.Context(), file, dir, time.Now(), func(store.Tx, store.Event) error { return nil })
}

func TestABackupAmidWritesIsWhole(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	check(t, appendEvent(t, db))
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for range 100 {
			if err := appendEvent(t, db); err != nil {
				t.Error(err)
			}
		}
	})
	for range 5 {
		file, elsewhere := filepath.Join(t.TempDir(), "odd ?#% name"), filepath.Join(t.TempDir(), "new")
		head, err := store.Backup(t.Context(), dir, file)
		check(t, err)
		_, err = restore(t, file, elsewhere)
		check(t, err)
		if got, err := open(t, elsewhere).Verify(t.Context()); err != nil || got.Hash != head.Hash || head.Seq == 0 {
			t.Errorf("backed up %+v, restored %+v, %v", head, got, err)
		}
	}
}

func TestABadBackupReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	db := open(t, dir)
	check(t, appendEvent(t, db))
	for statement, want := range map[string]string{
		`DROP TRIGGER events_are_not_updated; UPDATE events SET actor = 'else'`: "entry 1 does not match",
		`INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, 1)`: "upgrade Berth",
		`DROP TABLE events`: "not Berth's database",
	} {
		bad := fixture(t, "00004")
		check(t, tamper(t, bad, statement))
		if _, err := restore(t, filepath.Join(bad, store.File), dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", statement, err, want)
		}
	}
	left, _ := filepath.Glob(filepath.Join(dir, "re*"))
	if head, err := open(t, dir).Verify(t.Context()); err != nil || head.Seq != 1 || left != nil {
		t.Errorf("head %d, error %v, left behind %v", head.Seq, err, left)
	}
}

func TestABackupThatFailsItsCheckIsRemoved(t *testing.T) {
	dir, file := fixture(t, "00004"), filepath.Join(t.TempDir(), "copy.db")
	check(t, tamper(t, dir, `DROP TRIGGER events_are_not_deleted; DELETE FROM events WHERE seq = 2`))
	_, err := store.Backup(t.Context(), dir, file)
	if _, missing := os.Stat(file); err == nil || !strings.Contains(err.Error(), "entry 2 is missing") || missing == nil {
		t.Errorf("got %v, and of the file %v", err, missing)
	}
}
