package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock keeps a data directory for one server, or one restore, until it is closed or the process ends.
func Lock(dir string) (io.Closer, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "serve.lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	} else if !locked {
		return nil, fmt.Errorf("another Berth is serving from %s; stop it, or use another --data-dir", dir)
	}
	return lock, nil
}

// Backup copies a directory's database to a new file, checks the copy, and returns the head of its history.
// It works beside a server, and migrates nothing, so that a new Berth can take the backup before an upgrade.
func Backup(ctx context.Context, dir, file string) (Event, error) {
	return copyChecked(ctx, filepath.Join(dir, File), file)
}

// Restored is what Restore did.
type Restored struct {
	// Head is the last event of the backup.
	Head Event
	// Kept is where the replaced database is now, if there was one.
	Kept string
}

// Restore puts a backup in the place of a directory's database, which it keeps.
// amend runs on the checked and migrated copy; nothing is replaced unless all of that succeeds.
func Restore(ctx context.Context, file, dir string, now time.Time, amend func(Tx, Event) error) (r Restored, err error) {
	lock, err := Lock(dir)
	if err != nil {
		return r, err
	}
	defer lock.Close()
	staging, err := os.MkdirTemp(dir, "restoring-")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(staging)
	r.Head, err = copyChecked(ctx, file, filepath.Join(staging, File))
	if err != nil {
		return r, err
	}
	db, err := Open(ctx, staging)
	if err != nil {
		return r, err
	}
	// Closing folds the write-ahead log into the one file that is moved.
	if err := errors.Join(db.Update(ctx, func(tx Tx) error { return amend(tx, r.Head) }), db.Close()); err != nil {
		return r, err
	}
	r.Kept, err = setAside(dir, now)
	if err != nil {
		return r, fmt.Errorf("set the present database aside: %w", err)
	}
	if err := os.Rename(filepath.Join(staging, File), filepath.Join(dir, File)); err != nil {
		return r, fmt.Errorf("%w; the replaced database is in %s", err, r.Kept)
	}
	return r, flush(dir)
}

// setAside moves the database to a new directory. Its log goes too: left behind, it would be replayed into the restored one.
func setAside(dir string, now time.Time) (kept string, err error) {
	for _, name := range []string{File, File + "-wal", File + "-shm"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if kept == "" {
			kept, err = os.MkdirTemp(dir, "replaced-"+now.UTC().Format("20060102T150405Z")+"-")
			if err != nil {
				return "", err
			}
		}
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(kept, name)); err != nil {
			return kept, err
		}
	}
	return kept, nil
}

// copyChecked leaves no file behind when it fails.
func copyChecked(ctx context.Context, from, to string) (head Event, err error) {
	if _, err := os.Stat(from); err != nil {
		return head, err
	}
	to, err = filepath.Abs(to)
	if err != nil { // SQLite would take a name that starts with file: for a URI.
		return head, err
	}
	// SQLite fills an empty file, and would make a new one readable by everyone.
	file, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return head, fmt.Errorf("%s exists already; choose another name", to)
	} else if err != nil {
		return head, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.Remove(to))
		}
	}()
	if err := file.Close(); err != nil {
		return head, err
	}
	err = reading(from, func(db *sql.DB) error {
		_, err := db.ExecContext(ctx, `VACUUM INTO ?`, to)
		return err
	})
	if err != nil {
		return head, fmt.Errorf("copy %s: %w", from, err)
	}
	err = reading(to, func(db *sql.DB) error {
		head, err = Reader{db: db}.check(ctx)
		return err
	})
	if err != nil {
		return head, fmt.Errorf("check %s: %w", from, err)
	}
	return head, errors.Join(flush(to), flush(filepath.Dir(to)))
}

func (r Reader) check(ctx context.Context) (Event, error) {
	if verdict, err := one(ctx, r, column[string], `PRAGMA integrity_check(1)`); err != nil {
		return Event{}, err
	} else if verdict != "ok" {
		return Event{}, fmt.Errorf("it is damaged: %s", verdict)
	}
	if tables, err := one(ctx, r, column[int], `SELECT count(*) FROM sqlite_schema WHERE name IN ('events', 'goose_db_version')`); err != nil {
		return Event{}, err
	} else if tables != 2 {
		return Event{}, errors.New("it is not Berth's database; give a file that `berth backup` wrote")
	}
	return r.Verify(ctx)
}

func reading(path string, read func(*sql.DB) error) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+"?mode=ro&_busy_timeout=5000")
	if err != nil {
		return err
	}
	return errors.Join(read(db), db.Close())
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}
