// Package store keeps Berth's data in SQLite.
package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/mattn/go-sqlite3"
	"github.com/pressly/goose/v3"

	"github.com/berth-dev/berth/internal/document"
)

// File is the database's name within the data directory.
const File = "berth.db"

//go:embed migrations/*.sql
var migrations embed.FS

// writerDriver gives migrations unicode_lower, since SQLite's own lower knows only ASCII.
const writerDriver = "berth-sqlite3"

func init() {
	sql.Register(writerDriver, &sqlite3.SQLiteDriver{ConnectHook: func(c *sqlite3.SQLiteConn) error {
		return c.RegisterFunc("unicode_lower", strings.ToLower, true)
	}})
}

// Store is an open database. Its own methods read; Update writes.
type Store struct {
	Reader
	readers, writer *sql.DB
	disk            disk
	followers       followers
	// keeper holds a database in memory, which would end with its last connection.
	keeper *sql.Conn
}

// Reader has the queries, which work both inside and outside a transaction.
type Reader struct {
	db interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
	}
}

// Tx is a write transaction.
type Tx struct {
	Reader
	tx    *sql.Tx
	added *[]document.Revision
}

// Open creates the directory and the database if need be, and migrates it.
// Several processes may have it open, so that `berth token create` works beside a server.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := create(dir)
	if err != nil {
		return nil, fmt.Errorf("create the database: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "migrate.lock"))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	defer lock.Close()
	s, err := connect("file:" + (&url.URL{Path: path}).EscapedPath() + "?_synchronous=FULL")
	if err != nil {
		return nil, err
	}
	s.disk.dir = filepath.Dir(path)
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, s.disk.explain(err)), s.Close())
	}
	return s, nil
}

// InMemory returns an empty database that is never on disk.
func InMemory(ctx context.Context) (*Store, error) {
	s, err := connect("file:/" + rand.Text() + "?vfs=memdb")
	if err != nil {
		return nil, err
	}
	s.keeper, err = s.readers.Conn(ctx)
	if err := cmp.Or(err, s.migrate(ctx)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(dsn string) (_ *Store, err error) {
	s := &Store{}
	dsn += "&_foreign_keys=on&_busy_timeout=5000"
	// A deferred transaction that later writes fails at once instead of waiting, so writers begin immediate.
	s.writer, err = sql.Open(writerDriver, dsn+"&_journal_mode=WAL&_txlock=immediate")
	if err != nil {
		return nil, err
	}
	s.writer.SetMaxOpenConns(1)
	s.readers, err = sql.Open("sqlite3", dsn+"&_query_only=on")
	if err != nil {
		return nil, errors.Join(err, s.writer.Close())
	}
	s.readers.SetMaxOpenConns(8)
	s.readers.SetMaxIdleConns(8)
	s.db = s.readers
	return s, nil
}

// create makes the file itself, because SQLite would make it readable by everyone.
func create(dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, File))
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	// Never open an existing database: closing any descriptor of it drops the process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return path, nil
	} else if err != nil {
		return "", err
	}
	return path, file.Close()
}

func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(goose.DialectSQLite3, s.writer, files)
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("a newer Berth wrote it (schema %d; this one knows %d); upgrade Berth, or restore a backup", current, known)
	}
	_, err = provider.Up(ctx)
	return err
}

// Close closes the database.
func (s *Store) Close() error {
	if s.keeper != nil {
		_ = s.keeper.Close() // It only goes back to its pool.
	}
	return errors.Join(s.readers.Close(), s.writer.Close())
}

// Update runs write in a transaction, which is on disk when Update returns nil. On a full disk it returns ErrFull.
func (s *Store) Update(ctx context.Context, write func(Tx) error) error {
	return s.disk.explain(s.update(ctx, write))
}

func (s *Store) update(ctx context.Context, write func(Tx) error) error {
	tx, err := s.writer.BeginTx(ctx, nil)
	if err != nil {
		return fmt.Errorf("begin a transaction: %w", err)
	}
	defer tx.Rollback() //nolint:errcheck // It does nothing after a commit.
	var added []document.Revision
	if err := write(Tx{Reader: Reader{db: tx}, tx: tx, added: &added}); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	s.followers.tell(added)
	return nil
}

func (t Tx) exec(ctx context.Context, statement string, args ...any) error {
	_, err := t.tx.ExecContext(ctx, statement, args...)
	return err
}

// each calls visit for every row. columns lists where a row's columns go.
func each[T any](ctx context.Context, r Reader, columns func(*T) []any, visit func(T) error, query string, args ...any) error {
	rows, err := r.db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var row T
		if err := rows.Scan(columns(&row)...); err != nil {
			return err
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func all[T any](ctx context.Context, r Reader, columns func(*T) []any, query string, args ...any) (rows []T, err error) {
	err = each(ctx, r, columns, func(row T) error {
		rows = append(rows, row)
		return nil
	}, query, args...)
	return rows, err
}

// one returns the zero T if there is no row.
func one[T any](ctx context.Context, r Reader, columns func(*T) []any, query string, args ...any) (row T, err error) {
	err = each(ctx, r, columns, func(found T) error {
		row = found
		return nil
	}, query, args...)
	return row, err
}

func column[T any](value *T) []any { return []any{value} }
