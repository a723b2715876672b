-- +goose Up

ALTER TABLE users ADD COLUMN scope    TEXT    NOT NULL DEFAULT ''; -- a selector of the clusters that an editor may change
ALTER TABLE users ADD COLUMN disabled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE users ADD COLUMN issuer   TEXT    NOT NULL DEFAULT ''; -- '' for a local account
ALTER TABLE users ADD COLUMN subject  TEXT    NOT NULL DEFAULT '';
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer != '';

ALTER TABLE credentials ADD COLUMN id      TEXT    NOT NULL DEFAULT ''; -- of a token, whose name need not be unique
ALTER TABLE credentials ADD COLUMN owner   TEXT    NOT NULL DEFAULT ''; -- of a token
ALTER TABLE credentials ADD COLUMN scope   TEXT    NOT NULL DEFAULT ''; -- of a token
ALTER TABLE credentials ADD COLUMN used    INTEGER NOT NULL DEFAULT 0;  -- of a token, in Unix seconds
ALTER TABLE credentials ADD COLUMN method  TEXT    NOT NULL DEFAULT ''; -- how a session was signed in
UPDATE credentials SET id = lower(hex(randomblob(6))) WHERE purpose = 'token';

CREATE INDEX events_by_type ON events (type, time);
