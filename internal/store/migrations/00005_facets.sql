-- +goose Up

-- Changes are now also found by when they took effect, what they revert, how a request ended, and who ended or reviewed it.
DELETE FROM facets WHERE facet = 'all';

WITH
intents AS (SELECT change, time, body ->> 'reverts' AS reverts FROM events WHERE type = 'change.intended'),
effects AS (
    SELECT started.change, started.time
    FROM events AS started, json_each(started.body, '$.clusters') AS cluster
    JOIN events AS written ON written.change = started.change AND written.type = 'change.written' AND written.body ->> 'cluster' = cluster.value
    WHERE started.type = 'change.started' AND (written.body ->> 'status' = 'applied' OR written.body -> 'written' IS NOT NULL)
    UNION SELECT change, time FROM events WHERE type = 'change.arrived' AND body -> 'superseded' IS NULL
),
closings AS (
    SELECT change, actor, coalesce(body ->> 'approval', 'withdrawn') AS outcome, max(seq)
    FROM facets JOIN events USING (change)
    WHERE facet = 'outcome' AND value = 'rejected' AND type IN ('change.decided', 'change.staged')
    GROUP BY change
)
INSERT OR IGNORE INTO facets
SELECT 'reverts', printf('%019d', reverts), change FROM intents JOIN effects USING (change) WHERE reverts IS NOT NULL
UNION SELECT 'delayed', printf('%019d', unixepoch(substr(effects.time, 1, 19))), change FROM intents JOIN effects USING (change)
    WHERE substr(effects.time, 1, 19) != substr(intents.time, 1, 19)
UNION SELECT 'outcome', outcome, change FROM closings
UNION SELECT 'person', unicode_lower(actor), change FROM closings
UNION SELECT 'person', unicode_lower(actor), change FROM events WHERE type = 'change.commented' AND body ->> 'reviewsGlass';
