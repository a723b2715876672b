-- +goose Up

-- History. Each hash covers the row and the hash before it.
CREATE TABLE events (
    seq    INTEGER PRIMARY KEY,
    time   TEXT    NOT NULL,
    type   TEXT    NOT NULL,
    actor  TEXT    NOT NULL,
    change INTEGER NOT NULL, -- 0 for an event that belongs to none
    key    TEXT    NOT NULL, -- makes a repeated request harmless; '' for none
    body   TEXT    NOT NULL,
    hash   TEXT    NOT NULL
) STRICT;
CREATE INDEX events_by_change ON events (change, seq);
CREATE UNIQUE INDEX events_by_key ON events (key) WHERE key != '';

-- +goose StatementBegin
CREATE TRIGGER events_are_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
-- +goose StatementEnd
-- +goose StatementBegin
CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
-- +goose StatementEnd

-- Every revision of every document. A removal is a revision whose spec is ''.
CREATE TABLE revisions (
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    change   INTEGER NOT NULL,
    spec     TEXT    NOT NULL,
    PRIMARY KEY (kind, name, revision)
) STRICT;

-- The revision that each cluster has.
CREATE TABLE holdings (
    cluster  TEXT    NOT NULL,
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (cluster, kind, name),
    FOREIGN KEY (kind, name, revision) REFERENCES revisions
) STRICT;

-- What Berth has set on each object, and what was there before.
CREATE TABLE ledgers (
    cluster TEXT NOT NULL,
    object  TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (cluster, object)
) STRICT;

-- Changes still under way in a cluster. A row goes once history has the end of its rollout.
CREATE TABLE watches (
    change  INTEGER NOT NULL,
    cluster TEXT    NOT NULL,
    settled INTEGER NOT NULL, -- 0 while it is not known whether the write happened
    rollout TEXT    NOT NULL,
    PRIMARY KEY (change, cluster)
) STRICT;

CREATE TABLE users (
    name     TEXT NOT NULL PRIMARY KEY COLLATE NOCASE,
    role     TEXT NOT NULL,
    password TEXT NOT NULL -- argon2id
) STRICT;

-- Sessions, API tokens and one-time links. Only their SHA-256 is kept.
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
) STRICT;

CREATE TABLE secrets (
    name  TEXT NOT NULL PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;
