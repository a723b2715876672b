-- +goose Up

-- A change's forecast in a cluster, and what came of it. These are estimates and observations, so they are outside the chain.
CREATE TABLE forecasts (
    change   INTEGER NOT NULL,
    cluster  TEXT    NOT NULL,
    forecast TEXT    NOT NULL,
    actual   TEXT    NOT NULL, -- empty until the change takes effect
    watched  INTEGER NOT NULL, -- 1 while actual may still change
    PRIMARY KEY (change, cluster)
) STRICT;

CREATE INDEX watched_forecasts ON forecasts (cluster, change) WHERE watched;
