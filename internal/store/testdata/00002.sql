PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE goose_db_version (
		id INTEGER PRIMARY KEY AUTOINCREMENT,
		version_id INTEGER NOT NULL,
		is_applied INTEGER NOT NULL,
		tstamp TIMESTAMP DEFAULT (datetime('now'))
	);
INSERT INTO goose_db_version VALUES(1,0,1,'2026-12-25 14:27:25');
INSERT INTO goose_db_version VALUES(2,1,1,'2026-12-25 14:27:25');
INSERT INTO goose_db_version VALUES(3,2,1,'2026-12-25 14:27:25');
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
INSERT INTO events VALUES(1,'2026-12-25T14:27:25.487667423Z','token.created','(command line)',0,'','{"after":{"role":"editor"},"name":"ci","token":"8c2d656fa9d4"}','f4b6cc30276f9ce79b5881613eb1dbededd188590eceb3310b0b652e34e71f1a');
INSERT INTO events VALUES(2,'2026-12-25T14:27:26.669041072Z','user.created','(command line)',0,'','{"after":{"role":"admin"},"name":"admin"}','19dadaa9c8fe563e544d6248560a3d31101108cd90c3305b68404eb0af72dbca');
INSERT INTO events VALUES(3,'2026-12-25T14:27:26.707636027Z','change.intended','ci',1,'','{"plan":{"documents":[{"kind":"PoolOverride","name":"default","previous":null,"revision":1,"spec":{"clusters":["sandbox"],"limits":{"cpu":64},"pool":"default"}}],"fingerprint":"17e06185fca8764056d395965c1cf8cb","summary":"Changes 1 field and replaces no nodes.","targets":[{"changes":[{"after":"64","before":"32","object":"NodePool/default","path":"/spec/limits/cpu"}],"cluster":"sandbox","findings":[{"code":"limit","message":"default may have up to 64 vCPU; it has 8 vCPU.","severity":"info"}],"impact":{"pools":[{"atOnce":1,"generation":2,"name":"default","nodes":2,"replaced":0}]}}]},"reason":"More room","steps":{"sandbox":[{"after":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"64"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"before":{"spec":{"disruption":{"budgets":[{"nodes":"10%"}],"consolidateAfter":"1m","consolidationPolicy":"WhenEmptyOrUnderutilized"},"limits":{"cpu":"32"},"template":{"spec":{"expireAfter":"720h","nodeClassRef":{"group":"karpenter.kwok.sh","kind":"KWOKNodeClass","name":"default"},"requirements":[]}}}},"ledger":{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"7b5f28f9-c2c2-40c2-8864-43ea89df484c"}}]},"via":"token"}','e9e244faf24534a8e2c3b23180629c42a948f4e7124b11e36f5310950f821cd9');
INSERT INTO events VALUES(4,'2026-12-25T14:27:26.722783309Z','change.written','ci',1,'','{"cluster":"sandbox","status":"applied","written":["NodePool/default"]}','51922b4edcfe32b60277d0c933dc0503a4a6c1a36a0e9863d4d949abf0344cab');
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
INSERT INTO ledgers VALUES('sandbox','NodePool/default','{"fields":[{"base":"32","field":{"path":["spec","limits","cpu"]},"owner":{"kind":"PoolOverride","name":"default"},"written":"64"}],"object":{"apiVersion":"karpenter.sh/v1","kind":"NodePool","name":"default","resource":"nodepools"},"uid":"7b5f28f9-c2c2-40c2-8864-43ea89df484c"}');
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
INSERT INTO users VALUES('admin','admin','$argon2id$v=19$m=19456,t=2,p=1$2qBJ5RODqfCVHLVjizpryQ$iP8zdaY0DDsGyYIvHS6pit3KzZYFGs1ie+rdrDYYJCA','',0,'','');
CREATE TABLE credentials (
    digest  TEXT    NOT NULL PRIMARY KEY,
    purpose TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    role    TEXT    NOT NULL, -- of a token; a user's is looked up at each request
    expires INTEGER NOT NULL  -- Unix seconds; 0 for never
, id      TEXT    NOT NULL DEFAULT '', owner   TEXT    NOT NULL DEFAULT '', scope   TEXT    NOT NULL DEFAULT '', used    INTEGER NOT NULL DEFAULT 0, method  TEXT    NOT NULL DEFAULT '') STRICT;
INSERT INTO credentials VALUES('93d003df19bfa44a84461db427430aa077a02d4602f164cc87bce53176868499','token','ci','editor',0,'8c2d656fa9d4','','',1798208846,'');
CREATE TABLE secrets (
    name  TEXT NOT NULL PRIMARY KEY,
    value BLOB NOT NULL
) STRICT;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('goose_db_version',3);
CREATE INDEX events_by_change ON events (change, seq);
CREATE UNIQUE INDEX events_by_key ON events (key) WHERE key != '';
CREATE TRIGGER events_are_not_updated BEFORE UPDATE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE TRIGGER events_are_not_deleted BEFORE DELETE ON events
BEGIN SELECT RAISE(ABORT, 'history is append-only'); END;
CREATE UNIQUE INDEX users_by_identity ON users (issuer, subject) WHERE issuer != '';
CREATE INDEX events_by_type ON events (type, time);
COMMIT;
