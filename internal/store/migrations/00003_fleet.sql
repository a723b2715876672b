-- +goose Up

-- Changes that have writes to come. Where each one stands is in its events.
CREATE TABLE open_changes (change INTEGER PRIMARY KEY) STRICT;
