-- +goose Up

-- The nodes that Berth saw go. These are observations and are pruned, so they are outside the chain. Times are Unix seconds.
CREATE TABLE removals (
    id      INTEGER PRIMARY KEY,
    cluster TEXT    NOT NULL,
    node    TEXT    NOT NULL,
    pool    TEXT    NOT NULL,
    zone    TEXT    NOT NULL,
    began   INTEGER NOT NULL,
    gone    INTEGER NOT NULL,
    cause   TEXT    NOT NULL,
    detail  TEXT    NOT NULL,
    change  INTEGER NOT NULL -- that drifted it; 0 for none
) STRICT;
CREATE INDEX removals_by_cluster ON removals (cluster);
CREATE INDEX removals_by_node ON removals (cluster, node);
CREATE INDEX removals_by_time ON removals (gone);

-- What ran on each before its drain began.
CREATE TABLE removal_workloads (
    removal  INTEGER NOT NULL REFERENCES removals ON DELETE CASCADE,
    workload TEXT    NOT NULL, -- namespace/Kind/name
    pods     INTEGER NOT NULL,
    PRIMARY KEY (removal, workload)
) STRICT, WITHOUT ROWID;
CREATE INDEX removal_workloads_by_workload ON removal_workloads (workload, removal);
