PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-30 04:07:50');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-30 04:07:50');
INSERT INTO goose_db_version VALUES(3,2,1,'2026-12-30 04:07:50');
INSERT INTO goose_db_version VALUES(4,3,1,'2026-12-30 04:07:50');
INSERT INTO goose_db_version VALUES(5,4,1,'2026-12-30 04:07:50');
INSERT INTO goose_db_version VALUES(6,5,1,'2026-12-30 04:07:50');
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
INSERT INTO events VALUES(1,'2026-12-30T04:07:50.906487685Z','token.created','(command line)',0,'','{"after":{"role":"editor"},"name":"ci","token":"d40e28886bbe"}','a34251d1440a83c5cfe68f2d015a918270299baff162792955d4e5702a2587ad');
INSERT INTO events VALUES(2,'2026-12-30T04:07:51.248768678Z','user.created','(command line)',0,'','{"after":{"role":"admin"},"name":"admin"}','b999b5ea6c5937915abc0ca02d961b2ec30d3db20adfe7eeb5388db1858ed313');
INSERT INTO events VALUES(3,'2026-12-30T04:07:51.322320189Z','change.intended','ci',1,'','{"plan":{"documents":[{"clusters":["sandbox"],"kind":"PoolOverride","name":"default","previous":null,"revision":1,"spec":{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}}],"fingerprint":"b592a59a3d2581159419af85ff8491c2","summary":"Changes 1 field and replaces no nodes.","targets":[{"adopts":[{"kind":"PoolOverride","name":"default"}],"changes":[{"after":"64","before":"32","object":"NodePool/default","path":"/spec/limits/cpu"}],"cluster":"sandbox","findings":[{"code":"limit","message":"default may have up to 64 vCPU; it has 8 vCPU.","severity":"info"}],"impact":{"pools":[{"atOnce":1,"generation":2,"name":"default","nodes":2,"replaced":0}]}}]},"reason":"More room","request":"cfec2e34d0de0f485c5183a9d7ff47649c661e9e1afcaadd34744384b79a56b1","requester":{"name":"ci","via":"token"},"steps":{"sandbox":[{"after":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"before":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"32"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"ledger":{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"bb12a40e-ff10-484a-8096-a40b35f00578"}}]},"via":"token"}','7319aaf10204b9b754d09bd1e2623292063330dfc1f1e68f222479ebf62465c7');
INSERT INTO events VALUES(4,'2026-12-30T04:07:51.324735519Z','change.started','berth',1,'','{"clusters":["sandbox"]}','b46bedce7eee9b571b4e9e14c6a3060cfc1f8de8ddbaf5410c7f0ebbead36464');
INSERT INTO events VALUES(5,'2026-12-30T04:07:51.334665463Z','change.written','berth',1,'','{"cluster":"sandbox","status":"applied","written":["NodePool/default"]}','66a3855f5fec6e0331172aee4a0effc17225c354b7ae46280f867a92a3b59c1d');
CREATE TABLE revisions (
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    change   INTEGER NOT NULL,
    spec     TEXT    NOT NULL,
    PRIMARY KEY (kind, name, revision)
) STRICT;
INSERT INTO revisions VALUES('PoolOverride','default',1,1,'{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}');
CREATE TABLE holdings (
    cluster  TEXT    NOT NULL,
    kind     TEXT    NOT NULL,
    name     TEXT    NOT NULL,
    revision INTEGER NOT NULL,
    PRIMARY KEY (cluster, kind, name),
    FOREIGN KEY (kind, name, revision) REFERENCES revisions
) STRICT;
INSERT INTO holdings VALUES('sandbox','PoolOverride','default',1);
CREATE TABLE ledgers (
    cluster TEXT NOT NULL,
    object  TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (cluster, object)
) STRICT;
INSERT INTO ledgers VALUES('sandbox','NodePool/default','{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"bb12a40e-ff10-484a-8096-a40b35f00578"}');
CREATE TABLE watches (
    change  INTEGER NOT NULL,
    cluster TEXT    NOT NULL,
    settled INTEGER NOT NULL, -- 0 while it is not known whether the write happened
    rollout TEXT    NOT NULL,
    PRIMARY KEY (change, cluster)
) STRICT;
INSERT INTO watches VALUES(1,'sandbox',1,'');
CREATE TABLE users (
    name     TEXT NOT NULL PRIMARY KEY COLLATE NOCASE,
    role     TEXT NOT NULL,
    password TEXT NOT NULL -- argon2id
, scope    TEXT    NOT NULL DEFAULT '', disabled INTEGER NOT NULL DEFAULT 0, issuer   TEXT    NOT NULL DEFAULT '', subject  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO users VALUES('admin','admin','$argon2id$v=19$m=19456,t=2,p=1$8Rip7RpHX4NFHjzkFQxUlQ$Q421v2Ua3dB0cjG2+xHreCb9SXqJzEdRdxWDdnX6ITw','',0,'','');
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
, id      TEXT    NOT NULL DEFAULT '', owner   TEXT    NOT NULL DEFAULT '', scope   TEXT    NOT NULL DEFAULT '', used    INTEGER NOT NULL DEFAULT 0, method  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO credentials VALUES('93d003df19bfa44a84461db427430aa077a02d4602f164cc87bce53176868499','token','ci','editor',0,'d40e28886bbe','','',1798603671,'');
CREATE TABLE secrets (
    name  TEXT NOT NULL PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;
CREATE TABLE open_changes (change INTEGER PRIMARY KEY) STRICT;
CREATE TABLE facets (
    facet  TEXT    NOT NULL,
    value  TEXT    NOT NULL,
    change INTEGER NOT NULL,
    PRIMARY KEY (facet, value, change)
) STRICT, WITHOUT ROWID;
INSERT INTO facets VALUES('cluster','sandbox',1);
INSERT INTO facets VALUES('field','cpu',1);
INSERT INTO facets VALUES('field','limits',1);
INSERT INTO facets VALUES('field','limits.cpu',1);
INSERT INTO facets VALUES('field','nodepool/default ',1);
INSERT INTO facets VALUES('field','nodepool/default cpu',1);
INSERT INTO facets VALUES('field','nodepool/default limits',1);
INSERT INTO facets VALUES('field','nodepool/default limits.cpu',1);
INSERT INTO facets VALUES('field','nodepool/default spec',1);
INSERT INTO facets VALUES('field','nodepool/default spec.limits',1);
INSERT INTO facets VALUES('field','nodepool/default spec.limits.cpu',1);
INSERT INTO facets VALUES('field','spec',1);
INSERT INTO facets VALUES('field','spec.limits',1);
INSERT INTO facets VALUES('field','spec.limits.cpu',1);
INSERT INTO facets VALUES('object','default',1);
INSERT INTO facets VALUES('object','nodepool',1);
INSERT INTO facets VALUES('object','nodepool/default',1);
INSERT INTO facets VALUES('object','pooloverride',1);
INSERT INTO facets VALUES('object','pooloverride/default',1);
INSERT INTO facets VALUES('outcome','applied',1);
INSERT INTO facets VALUES('person','ci',1);
INSERT INTO facets VALUES('word','more',1);
INSERT INTO facets VALUES('word','room',1);
CREATE TABLE baselines (
    cluster TEXT    NOT NULL,
    object  TEXT    NOT NULL,
    ref     TEXT    NOT NULL,
    uid     TEXT    NOT NULL,
    content TEXT    NOT NULL,
    change  INTEGER NOT NULL, -- that left it so; 0 if it was first seen so
    PRIMARY KEY (cluster, object)
) STRICT;
INSERT INTO baselines VALUES('sandbox','NodePool/default','{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"}','bb12a40e-ff10-484a-8096-a40b35f00578','{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}}',1);
CREATE TABLE coverage (
    cluster TEXT    NOT NULL PRIMARY KEY,
    first   INTEGER NOT NULL,
    last    INTEGER NOT NULL
) STRICT;
CREATE TABLE outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    body     TEXT    NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    due      INTEGER NOT NULL DEFAULT 0 -- Unix milliseconds
) STRICT;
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
CREATE TABLE removal_workloads (
    removal  INTEGER NOT NULL REFERENCES removals ON DELETE CASCADE,
    workload TEXT    NOT NULL, -- namespace/Kind/name
    pods     INTEGER NOT NULL,
    PRIMARY KEY (removal, workload)
) STRICT, WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',6);
CREATE INDEX events_by_change ON events (change, seq);
CREATE UNIQUE INDEX events_by_key ON events (key) WHERE key != '';
CREATE TRIGGER events_are_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer != '';
CREATE INDEX events_by_type ON events (type, time);
CREATE INDEX removals_by_cluster ON removals (cluster);
CREATE INDEX removals_by_node ON removals (cluster, node);
CREATE INDEX removals_by_time ON removals (gone);
CREATE INDEX removal_workloads_by_workload ON removal_workloads (workload, removal);
COMMIT;
