PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(2,1,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(3,2,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(4,3,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(5,4,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(6,5,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(7,6,1,'2027-01-02 15:24:11');
INSERT INTO goose_db_version VALUES(8,7,1,'2027-01-02 15:24:11');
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
INSERT INTO events VALUES(1,'2027-01-02T15:24:11.844565611Z','token.created','(command line)',0,'','{"after":{"role":"editor"},"name":"ci","token":"08ac8ed0b3aa"}','d8e94c09253a5188cae47e599dcc5c23539ecebf0e5326be57385d855b18c255');
INSERT INTO events VALUES(2,'2027-01-02T15:24:12.427649794Z','user.created','(command line)',0,'','{"after":{"role":"admin"},"name":"admin"}','ab687c860e66b3b9fd10b9ae732450cf2a8f43006983f793fa60370d3f124575');
INSERT INTO events VALUES(3,'2027-01-02T15:24:12.597372003Z','change.intended','ci',1,'','{"plan":{"documents":[{"clusters":["sandbox"],"kind":"PoolOverride","name":"default","previous":null,"revision":1,"spec":{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}}],"fingerprint":"259a35756646cb2d13126b917c4d9425","summary":"Changes 1 field and replaces no nodes.","targets":[{"adopts":[{"kind":"PoolOverride","name":"default"}],"changes":[{"after":"64","before":"32","object":"NodePool/default","path":"/spec/limits/cpu"}],"cluster":"sandbox","findings":[{"code":"limit","message":"default may have up to 64 vCPU; it has 8 vCPU.","severity":"info"}],"impact":{"pools":[{"atOnce":1,"catalogue":{"source":"nodes"},"generation":2,"name":"default","nodes":2,"replaced":0}]}}]},"reason":"More room","request":"cfec2e34d0de0f485c5183a9d7ff47649c661e9e1afcaadd34744384b79a56b1","requester":{"name":"ci","via":"token"},"steps":{"sandbox":[{"after":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"before":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"32"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"ledger":{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"0128a358-d98f-4478-8e40-7e0c06328728"}}]},"via":"token"}','b05ee5dfe526f3b80d2ecf990b009f06319a86baec96006953cca7a413421496');
INSERT INTO events VALUES(4,'2027-01-02T15:24:12.598437222Z','change.started','berth',1,'','{"clusters":["sandbox"]}','26044a303e7de986988b567122711975b22c0a40526a838cce2218f76895b711');
INSERT INTO events VALUES(5,'2027-01-02T15:24:12.625801125Z','change.written','berth',1,'','{"cluster":"sandbox","status":"applied","written":["NodePool/default"]}','5a0d95dc483706d13d3a9e31d2b395fa17472b7fd7be3cd2b078fdd77e5e1c21');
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
INSERT INTO ledgers VALUES('sandbox','NodePool/default','{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"0128a358-d98f-4478-8e40-7e0c06328728"}');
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
INSERT INTO users VALUES('admin','admin','$argon2id$v=19$m=19456,t=2,p=1$pKgKS5ffcNzZJXILGQgJsQ$gklnJcJ/S001XOUvYbZk9zts+dl34qLz3dZvbBuz8T0','',0,'','');
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
, id      TEXT    NOT NULL DEFAULT '', owner   TEXT    NOT NULL DEFAULT '', scope   TEXT    NOT NULL DEFAULT '', used    INTEGER NOT NULL DEFAULT 0, method  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO credentials VALUES('93d003df19bfa44a84461db427430aa077a02d4602f164cc87bce53176868499','token','ci','editor',0,'08ac8ed0b3aa','','',1798903452,'');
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
INSERT INTO baselines VALUES('sandbox','NodePool/default','{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"}','0128a358-d98f-4478-8e40-7e0c06328728','{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}}',1);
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
, began_unknown INTEGER NOT NULL DEFAULT 0, gone_unknown INTEGER NOT NULL DEFAULT 0) STRICT;
CREATE TABLE removal_workloads (
    removal  INTEGER NOT NULL REFERENCES removals ON DELETE CASCADE,
    workload TEXT    NOT NULL, -- namespace/Kind/name
    pods     INTEGER NOT NULL,
    PRIMARY KEY (removal, workload)
) STRICT, WITHOUT ROWID;
CREATE TABLE forecasts (
    change   INTEGER NOT NULL,
    cluster  TEXT    NOT NULL,
    forecast TEXT    NOT NULL,
    actual   TEXT    NOT NULL, -- empty until the change takes effect
    watched  INTEGER NOT NULL, -- 1 while actual may still change
    PRIMARY KEY (change, cluster)
) STRICT;
CREATE TABLE drains (
    cluster TEXT NOT NULL,
    node    TEXT NOT NULL,
    state   TEXT NOT NULL, -- JSON
    PRIMARY KEY (cluster, node)
) STRICT, WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',8);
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
CREATE INDEX watched_forecasts ON forecasts (cluster, change) WHERE watched;
COMMIT;
