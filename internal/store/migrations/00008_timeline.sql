-- +goose Up
-- The timeline. These are observations and are pruned, so they are outside the chain. Times are Unix seconds.
CREATE TABLE series (
    id      INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    subject TEXT NOT NULL, -- empty for the cluster, a pool's name, or namespace/Kind/name
    UNIQUE (cluster, subject)
) STRICT;

-- A cluster's or a pool's samples, summed by step. Each is written at every step, so thinning is only deleting.
CREATE TABLE samples (
    series  INTEGER NOT NULL REFERENCES series,
    step    INTEGER NOT NULL,
    time    INTEGER NOT NULL,
    count   INTEGER NOT NULL,
    nodes   INTEGER NOT NULL,
    spot    INTEGER NOT NULL,
    cpu     INTEGER NOT NULL, -- requested, in millicores
    cpu_allocatable    INTEGER NOT NULL,
    memory  INTEGER NOT NULL, -- requested, in MiB
    memory_allocatable INTEGER NOT NULL,
    priced  INTEGER NOT NULL, -- the samples that hourly sums
    hourly  REAL    NOT NULL,
    unpriced INTEGER NOT NULL, -- nodes; this and pending are the most, not a sum
    pending INTEGER NOT NULL,
    PRIMARY KEY (series, step, time)
) STRICT, WITHOUT ROWID;

-- A workload's pods. A row holds until the next.
CREATE TABLE replicas (
    series  INTEGER NOT NULL REFERENCES series,
    time    INTEGER NOT NULL,
    wanted  INTEGER NOT NULL,
    ready   INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    PRIMARY KEY (series, time)
) STRICT, WITHOUT ROWID;

CREATE INDEX replicas_by_time ON replicas (time);

-- Launches, launch failures and large changes of replicas.
CREATE TABLE happenings (
    series  INTEGER NOT NULL REFERENCES series, -- the cluster's
    time    INTEGER NOT NULL,
    kind    TEXT    NOT NULL,
    subject TEXT    NOT NULL,
    pools   TEXT    NOT NULL, -- each between spaces
    detail  TEXT    NOT NULL,
    PRIMARY KEY (series, time, kind, subject)
) STRICT, WITHOUT ROWID;

CREATE INDEX removals_by_cluster_and_time ON removals (cluster, gone, pool, cause);
