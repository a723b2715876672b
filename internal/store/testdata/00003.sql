PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-25 14:56:25');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-25 14:56:25');
INSERT INTO goose_db_version VALUES(3,2,1,'2026-12-25 14:56:25');
INSERT INTO goose_db_version VALUES(4,3,1,'2026-12-25 14:56:25');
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
INSERT INTO events VALUES(1,'2026-12-25T14:56:25.904461825Z','token.created','(command line)',0,'','{"after":{"role":"editor"},"name":"ci","token":"6bfc05439a97"}','28fe80b9d95e32784f2b64bfe9575f79b49380987726cef0ec29b773fe468b3d');
INSERT INTO events VALUES(2,'2026-12-25T14:56:27.101552965Z','user.created','(command line)',0,'','{"after":{"role":"admin"},"name":"admin"}','9eab6937364914f035be2f7418a9c952fbbb7c0b1817a19724a2cfabd1f7f934');
INSERT INTO events VALUES(3,'2026-12-25T14:56:27.143304039Z','change.intended','ci',1,'','{"plan":{"documents":[{"clusters":["sandbox"],"kind":"PoolOverride","name":"default","previous":null,"revision":1,"spec":{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}}],"fingerprint":"0d9867447a89f526c27669e3bcbb98c7","summary":"Changes 1 field and replaces no nodes.","targets":[{"adopts":[{"kind":"PoolOverride","name":"default"}],"changes":[{"after":"64","before":"32","object":"NodePool/default","path":"/spec/limits/cpu"}],"cluster":"sandbox","findings":[{"code":"limit","message":"default may have up to 64 vCPU; it has 8 vCPU.","severity":"info"}],"impact":{"pools":[{"atOnce":1,"generation":2,"name":"default","nodes":2,"replaced":0}]}}]},"reason":"More room","requester":{"name":"ci","via":"token"},"steps":{"sandbox":[{"after":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"before":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"32"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"ledger":{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"3b8657c6-a50a-486e-8ed1-e41c98f4a65c"}}]},"via":"token"}','dc35d3e9f4537992578a2078f13c57f26cb0b517b90ac0a5a6ecc67362b44431');
INSERT INTO events VALUES(4,'2026-12-25T14:56:27.144067587Z','change.started','berth',1,'','{"clusters":["sandbox"]}','9147eec559f89bc7f399e2dfccce22a87977ab58e96c2f32a950cb32b9f74443');
INSERT INTO events VALUES(5,'2026-12-25T14:56:27.159902671Z','change.written','berth',1,'','{"cluster":"sandbox","status":"applied","written":["NodePool/default"]}','f5fba416af2d3374a9ad4469648cb22b6172136d6e52c0e550269403ccf10e53');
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
INSERT INTO ledgers VALUES('sandbox','NodePool/default','{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"rank":1,"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"3b8657c6-a50a-486e-8ed1-e41c98f4a65c"}');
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
INSERT INTO users VALUES('admin','admin','$argon2id$v=19$m=19456,t=2,p=1$IP0x2WH6MVBODXiDvMP5rQ$//UOVmWbYBuj1Fx+MZg+1f1jzWgSbU7Q867PQqgYz5c','',0,'','');
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
, id      TEXT    NOT NULL DEFAULT '', owner   TEXT    NOT NULL DEFAULT '', scope   TEXT    NOT NULL DEFAULT '', used    INTEGER NOT NULL DEFAULT 0, method  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO credentials VALUES('93d003df19bfa44a84461db427430aa077a02d4602f164cc87bce53176868499','token','ci','editor',0,'6bfc05439a97','','',1798210587,'');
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
INSERT INTO facets VALUES('all','',1);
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
INSERT INTO baselines VALUES('sandbox','NodePool/default','{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"}','3b8657c6-a50a-486e-8ed1-e41c98f4a65c','{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}}',1);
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
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',4);
CREATE INDEX events_by_change ON events (change, seq);
CREATE UNIQUE INDEX events_by_key ON events (key) WHERE key != '';
CREATE TRIGGER events_are_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer != '';
CREATE INDEX events_by_type ON events (type, time);
COMMIT;
