-- +goose Up

-- The drains under way, so that a restart of Berth forgets neither their start nor the pods already evicted.
CREATE TABLE drains (
    cluster TEXT NOT NULL,
    node    TEXT NOT NULL,
    state   TEXT NOT NULL, -- JSON
    PRIMARY KEY (cluster, node)
) STRICT, WITHOUT ROWID;

-- Set where the time is only when Berth first noticed.
ALTER TABLE removals ADD COLUMN began_unknown INTEGER NOT NULL DEFAULT 0;
ALTER TABLE removals ADD COLUMN gone_unknown INTEGER NOT NULL DEFAULT 0;
