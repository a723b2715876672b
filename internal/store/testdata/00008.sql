PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(2,1,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(3,2,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(4,3,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(5,4,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(6,5,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(7,6,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(8,7,1,'2027-01-02 15:54:14');
INSERT INTO goose_db_version VALUES(9,8,1,'2027-01-02 15:54:14');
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
INSERT INTO events VALUES(1,'2027-01-02T15:54:14.396114319Z','token.created','(command line)',0,'','{"after":{"role":"editor"},"name":"ci","token":"5a4a833e695d"}','6b57c30ea01b7890eef97e88b208bad8afad5880d1e2a536422c11656176704d');
INSERT INTO events VALUES(2,'2027-01-02T15:54:14.644938623Z','user.created','(command line)',0,'','{"after":{"role":"admin"},"name":"admin"}','940fa13bdb138ff8972349d0f541a64e7511ab8bc4a909413b136533bc9a661c');
INSERT INTO events VALUES(3,'2027-01-02T15:54:14.704846589Z','change.intended','ci',1,'','{"plan":{"documents":[{"clusters":["sandbox"],"kind":"PoolOverride","name":"default","previous":null,"revision":1,"spec":{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}}],"fingerprint":"66c0f31fc5b04e8aa40965479a66a8e2","summary":"Changes 1 field and replaces no nodes.","targets":[{"adopts":[{"kind":"PoolOverride","name":"default"}],"changes":[{"after":"64","before":"32","object":"NodePool/default","path":"/spec/limits/cpu"}],"cluster":"sandbox","findings":[{"code":"limit","message":"default may have up to 64 vCPU; it has 8 vCPU.","severity":"info"}],"impact":{"pools":[{"atOnce":1,"catalogue":{"source":"nodes"},"generation":2,"name":"default","nodes":2,"replaced":0}]}}]},"reason":"More room","request":"cfec2e34d0de0f485c5183a9d7ff47649c661e9e1afcaadd34744384b79a56b1","requester":{"name":"ci","via":"token"},"steps":{"sandbox":[{"after":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"before":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"32"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"ledger":{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"5b7b7a78-377d-4c61-8659-ef487fbd6336"}}]},"via":"token"}','4e5ff59d6587fb74865b22741f560c501e8baefb2324efe28d55af950fa6455f');
INSERT INTO events VALUES(4,'2027-01-02T15:54:14.705253446Z','change.started','berth',1,'','{"clusters":["sandbox"]}','a5410e5cae406d8d177c6085defa62d6ad0ed783871d33fe0dd760838294b160');
INSERT INTO events VALUES(5,'2027-01-02T15:54:14.72112663Z','change.written','berth',1,'','{"cluster":"sandbox","status":"applied","written":["NodePool/default"]}','f04e0e4f4d43aa94e67b35c0826284af238b2b8b7ceaedf0034772053daea47b');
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
INSERT INTO ledgers VALUES('sandbox','NodePool/default','{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"5b7b7a78-377d-4c61-8659-ef487fbd6336"}');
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
INSERT INTO users VALUES('admin','admin','$argon2id$v=19$m=19456,t=2,p=1$6WWEbkKjsRG2rpE39Guc/w$8eFpvJvw0KcUsk1RjO41AqvnjOIosq4KVnNzfuUKfDk','',0,'','');
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
, id      TEXT    NOT NULL DEFAULT '', owner   TEXT    NOT NULL DEFAULT '', scope   TEXT    NOT NULL DEFAULT '', used    INTEGER NOT NULL DEFAULT 0, method  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO credentials VALUES('93d003df19bfa44a84461db427430aa077a02d4602f164cc87bce53176868499','token','ci','editor',0,'5a4a833e695d','','',1798905254,'');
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
INSERT INTO baselines VALUES('sandbox','NodePool/default','{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"}','5b7b7a78-377d-4c61-8659-ef487fbd6336','{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}}',1);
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
CREATE TABLE series (
    id      INTEGER PRIMARY KEY,
    cluster TEXT NOT NULL,
    subject TEXT NOT NULL, -- empty for the cluster, a pool's name, or namespace/Kind/name
    UNIQUE (cluster, subject)
) STRICT;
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
CREATE TABLE replicas (
    series  INTEGER NOT NULL REFERENCES series,
    time    INTEGER NOT NULL,
    wanted  INTEGER NOT NULL,
    ready   INTEGER NOT NULL,
    pending INTEGER NOT NULL,
    PRIMARY KEY (series, time)
) STRICT, WITHOUT ROWID;
CREATE TABLE happenings (
    series  INTEGER NOT NULL REFERENCES series, -- the cluster's
    time    INTEGER NOT NULL,
    kind    TEXT    NOT NULL,
    subject TEXT    NOT NULL,
    pools   TEXT    NOT NULL, -- each between spaces
    detail  TEXT    NOT NULL,
    PRIMARY KEY (series, time, kind, subject)
) STRICT, WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',9);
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
CREATE INDEX replicas_by_time ON replicas (time);
CREATE INDEX removals_by_cluster_and_time ON removals (cluster, gone, pool, cause);
COMMIT;
