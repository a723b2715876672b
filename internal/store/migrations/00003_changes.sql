-- +goose Up

-- Changes that have writes to come. Where each one stands is in its events.
CREATE TABLE open_changes (change INTEGER PRIMARY KEY) STRICT;

-- What each change can be found by. It only selects: all that is shown comes from the events.
CREATE TABLE facets (
    facet  TEXT    NOT NULL,
    value  TEXT    NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (facet, value, change)
) STRICT, WITHOUT ROWID;

-- Each watched object as history last has it, against which outside changes are told.
CREATE TABLE baselines (
    cluster TEXT    NOT NULL,
    object  TEXT    NOT NULL,
    ref     TEXT    NOT NULL,
    uid     TEXT    NOT NULL,
    content TEXT    NOT NULL,
    change  INTEGER NOT NULL, -- that left it so; 0 if it was first seen so
    PRIMARY KEY (cluster, object)
) STRICT;

-- When Berth first and last saw each cluster, in Unix seconds.
CREATE TABLE coverage (
    cluster TEXT    NOT NULL PRIMARY KEY,
    first   INTEGER NOT NULL,
    last    INTEGER NOT NULL
) STRICT;

-- Announcements that the webhook has not taken yet.
CREATE TABLE outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    body     TEXT    NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    due      INTEGER NOT NULL DEFAULT 0 -- Unix milliseconds
) STRICT;
