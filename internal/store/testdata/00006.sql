PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2027-01-01 10:04:41');
INSERT INTO goose_db_version VALUES(2,1,1,'2027-01-01 10:04:41');
INSERT INTO goose_db_version VALUES(3,2,1,'2027-01-01 10:04:41');
INSERT INTO goose_db_version VALUES(4,3,1,'2027-01-01 10:04:41');
INSERT INTO goose_db_version VALUES(5,4,1,'2027-01-01 10:04:41');
INSERT INTO goose_db_version VALUES(6,5,1,'2027-01-01 10:04:41');
INSERT INTO goose_db_version VALUES(7,6,1,'2027-01-01 10:04:41');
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
INSERT INTO events VALUES(1,'2027-01-01T10:04:41.221853526Z','token.created','(command line)',0,'','{"after":{"role":"editor"},"name":"ci","token":"3657928eb0ec"}','193c476638449cbf21c255501e8d2c5913e822c2f34ef850ca0ae2efd2e28fcb');
INSERT INTO events VALUES(2,'2027-01-01T10:04:41.474814343Z','user.created','(command line)',0,'','{"after":{"role":"admin"},"name":"admin"}','817be81250519b8533281c9123889a0559cb0110c24f9617326050a5bc9d3fb2');
INSERT INTO events VALUES(3,'2027-01-01T10:04:41.547111499Z','change.intended','ci',1,'','{"plan":{"documents":[{"clusters":["sandbox"],"kind":"PoolOverride","name":"default","previous":null,"revision":1,"spec":{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}}],"fingerprint":"973c1dd15cdaa56d9f515867f883c644","summary":"Changes 1 field and replaces no nodes.","targets":[{"adopts":[{"kind":"PoolOverride","name":"default"}],"changes":[{"after":"64","before":"32","object":"NodePool/default","path":"/spec/limits/cpu"}],"cluster":"sandbox","findings":[{"code":"limit","message":"default may have up to 64 vCPU; it has 8 vCPU.","severity":"info"}],"impact":{"pools":[{"atOnce":1,"catalogue":{"source":"nodes"},"generation":2,"name":"default","nodes":2,"replaced":0}]}}]},"reason":"More room","request":"cfec2e34d0de0f485c5183a9d7ff47649c661e9e1afcaadd34744384b79a56b1","requester":{"name":"ci","via":"token"},"steps":{"sandbox":[{"after":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"before":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"32"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"ledger":{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"8e5384e3-8f22-47fb-bc7b-eea4d553e226"}}]},"via":"token"}','3e0acf267b5086a676cdb1d8bb6624364e018f6b738d088ef324d0154fe1319c');
INSERT INTO events VALUES(4,'2027-01-01T10:04:41.54856695Z','change.started','berth',1,'','{"clusters":["sandbox"]}','6a610625bf386728ee6b5cd4d1d5353efe93bdbd352923eca9b6fa6701c6b0c5');
INSERT INTO events VALUES(5,'2027-01-01T10:04:41.55705856Z','change.written','berth',1,'','{"cluster":"sandbox","status":"applied","written":["NodePool/default"]}','b333d1c0a82a90405195ec13d17b2fd71c53fb2f12bba54a91a67e7e8f6d91f1');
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
INSERT INTO ledgers VALUES('sandbox','NodePool/default','{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"8e5384e3-8f22-47fb-bc7b-eea4d553e226"}');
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
INSERT INTO users VALUES('admin','admin','$argon2id$v=19$m=19456,t=2,p=1$6F0Oh+baEoVTOGqWDmbHbw$xy1xdxhnFz8tMNhFxdMXCkC1PRMrU7yEYlohRQjCavg','',0,'','');
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
, id      TEXT    NOT NULL DEFAULT '', owner   TEXT    NOT NULL DEFAULT '', scope   TEXT    NOT NULL DEFAULT '', used    INTEGER NOT NULL DEFAULT 0, method  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO credentials VALUES('93d003df19bfa44a84461db427430aa077a02d4602f164cc87bce53176868499','token','ci','editor',0,'3657928eb0ec','','',1798797881,'');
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
INSERT INTO baselines VALUES('sandbox','NodePool/default','{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"}','8e5384e3-8f22-47fb-bc7b-eea4d553e226','{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}}',1);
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
CREATE TABLE forecasts (
    change   INTEGER NOT NULL,
    cluster  TEXT    NOT NULL,
    forecast TEXT    NOT NULL,
    actual   TEXT    NOT NULL, -- empty until the change takes effect
    watched  INTEGER NOT NULL, -- 1 while actual may still change
    PRIMARY KEY (change, cluster)
) STRICT;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',7);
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
