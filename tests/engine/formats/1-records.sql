-- records.db in format 1, as `sqlite3 records.db .dump` wrote it. It never changes.
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE policy_revisions (
  revision INTEGER PRIMARY KEY, at INTEGER NOT NULL, source TEXT NOT NULL, summary TEXT NOT NULL, policy TEXT NOT NULL
) STRICT;
INSERT INTO policy_revisions VALUES(1,1798866775201546,'default','The first policy','{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":20,"per":"1m"}]},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]}},"networks":[],"routes":[]}');
INSERT INTO policy_revisions VALUES(2,1798866775251410,'api','Added tiers.gold.limits.burst: 5 requests every 10 minutes, in bursts of up to 5, and 2 other changes','{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":20,"per":"1m"}]},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]},"gold":{"limits":[{"name":"burst","requests":5,"per":"10m","algorithm":"token-bucket"},{"name":"daily","requests":50,"per":"1d","algorithm":"sliding-window","by":"key"},{"name":"monthly","requests":100,"per":"month","time_zone":"Europe/Berlin"}]}},"networks":[],"routes":[]}');
INSERT INTO policy_revisions VALUES(3,1798866775270477,'api','Added tiers.anonymous.limits.1h: 2 requests an hour, and 2 other changes','{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":2,"per":"1h"}],"penalty":{"after":1,"steps":[{"percent":0,"for":"1d"}]}},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]},"gold":{"limits":[{"name":"burst","requests":5,"per":"10m","algorithm":"token-bucket"},{"name":"daily","requests":50,"per":"1d","algorithm":"sliding-window","by":"key"},{"name":"monthly","requests":100,"per":"month","time_zone":"Europe/Berlin"}]}},"networks":[],"routes":[]}');
CREATE TABLE accounts (
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, tier TEXT NOT NULL, limits TEXT, billing_day INTEGER NOT NULL,
  folded TEXT NOT NULL
) STRICT;
INSERT INTO accounts VALUES(-5761474583824844655,'trial','free',NULL,1,'trial');
INSERT INTO accounts VALUES(-1125866340215369316,'Zoë & Co','gold','[{"name":"monthly","requests":70,"per":"month"}]',31,'zoë & co');
INSERT INTO accounts VALUES(2790223081343307555,'off','free',NULL,1,'off');
CREATE TABLE keys (
  id INTEGER PRIMARY KEY, account INTEGER NOT NULL, name TEXT NOT NULL, hash BLOB NOT NULL, hint TEXT NOT NULL,
  enabled INTEGER NOT NULL, expires_at INTEGER, note TEXT NOT NULL, folded TEXT NOT NULL, owner TEXT NOT NULL,
  words TEXT NOT NULL
) STRICT;
INSERT INTO keys VALUES(-5761474583824844655,-5761474583824844655,'trial',X'cc04b2b50ef5165ae8a55939eefaf6376901762b84724c924eead086b71fe829','...ired',1,1577836800000000,'','trial','',replace('...ired\n','\n',char(10)));
INSERT INTO keys VALUES(2790223081343307555,2790223081343307555,'off',X'bd6bb7a88996eb3b18aca0c6cf5a135b9a33c067d8eccea3e39fb3d9070c0be6','...bled',0,NULL,'','off','',replace('...bled\n','\n',char(10)));
INSERT INTO keys VALUES(8783565484584486560,-1125866340215369316,'live',X'46afd79acae2d2c4f5fab328cdac4a3c01f74260b240b4a55f82fc2ce36a98b4','...rent',1,NULL,'O''Brien''s','live','zoë & co',replace('...rent\no''brien''s','\n',char(10)));
CREATE TABLE former_secrets (
  key INTEGER NOT NULL, position INTEGER NOT NULL, hash BLOB NOT NULL, until INTEGER NOT NULL,
  PRIMARY KEY (key, position)
) STRICT, WITHOUT ROWID;
INSERT INTO former_secrets VALUES(8783565484584486560,0,X'693aa44aa54668b81c08060dd1f95eaf474046440d447dda629be3ed456585f1',4952466775298652);
CREATE TABLE bans (id INTEGER PRIMARY KEY, target TEXT NOT NULL, until INTEGER, reason TEXT NOT NULL) STRICT;
INSERT INTO bans VALUES(4395724116268041564,'198.51.100.0/24',NULL,'scraping');
CREATE TABLE audit (
  id INTEGER PRIMARY KEY, at INTEGER NOT NULL, action TEXT NOT NULL, target TEXT NOT NULL, summary TEXT NOT NULL,
  words TEXT NOT NULL, before TEXT NOT NULL, after TEXT NOT NULL
) STRICT;
INSERT INTO audit VALUES(1,1798866775251505,'policy.update','revision 2','Added tiers.gold.limits.burst: 5 requests every 10 minutes, in bursts of up to 5, and 2 other changes',replace('policy.update\nrevision 2\nadded tiers.gold.limits.burst: 5 requests every 10 minutes, in bursts of up to 5, and 2 other changes','\n',char(10)),'{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":20,"per":"1m"}]},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]}},"networks":[],"routes":[]}','{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":20,"per":"1m"}]},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]},"gold":{"limits":[{"name":"burst","requests":5,"per":"10m","algorithm":"token-bucket"},{"name":"daily","requests":50,"per":"1d","algorithm":"sliding-window","by":"key"},{"name":"monthly","requests":100,"per":"month","time_zone":"Europe/Berlin"}]}},"networks":[],"routes":[]}');
INSERT INTO audit VALUES(2,1798866775270560,'policy.update','revision 3','Added tiers.anonymous.limits.1h: 2 requests an hour, and 2 other changes',replace('policy.update\nrevision 3\nadded tiers.anonymous.limits.1h: 2 requests an hour, and 2 other changes','\n',char(10)),'{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":20,"per":"1m"}]},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]},"gold":{"limits":[{"name":"burst","requests":5,"per":"10m","algorithm":"token-bucket"},{"name":"daily","requests":50,"per":"1d","algorithm":"sliding-window","by":"key"},{"name":"monthly","requests":100,"per":"month","time_zone":"Europe/Berlin"}]}},"networks":[],"routes":[]}','{"mode":"enforce","require_key":false,"trusted_proxies":[],"ipv6_prefix":56,"cors_origins":[],"tiers":{"anonymous":{"limits":[{"requests":2,"per":"1h"}],"penalty":{"after":1,"steps":[{"percent":0,"for":"1d"}]}},"free":{"limits":[{"requests":100,"per":"1m"}]},"pro":{"limits":[{"requests":1000,"per":"1m"}]},"enterprise":{"limits":[{"requests":10000,"per":"1m"}]},"gold":{"limits":[{"name":"burst","requests":5,"per":"10m","algorithm":"token-bucket"},{"name":"daily","requests":50,"per":"1d","algorithm":"sliding-window","by":"key"},{"name":"monthly","requests":100,"per":"month","time_zone":"Europe/Berlin"}]}},"networks":[],"routes":[]}');
INSERT INTO audit VALUES(3,1798866775282165,'account.create','acct_f0601e8756e4d19c','Created the account "Zoë & Co" on gold',replace('account.create\nacct_f0601e8756e4d19c\ncreated the account "zoë & co" on gold','\n',char(10)),'null','{"id":"acct_f0601e8756e4d19c","name":"Zoë & Co","tier":"gold","limits":[{"name":"monthly","requests":70,"per":"month"}],"billing_day":31}');
INSERT INTO audit VALUES(4,1798866775290775,'key.create','key_79e57e455a0a46a0','Created the key "live" on gold',replace('key.create\nkey_79e57e455a0a46a0\ncreated the key "live" on gold','\n',char(10)),'null','{"id":"key_79e57e455a0a46a0","name":"live","account":"acct_f0601e8756e4d19c","account_name":"Zoë & Co","tier":"gold","enabled":true,"status":"active","expires_at":null,"note":"O''Brien''s","hint":"...mer","grace_until":null}');
INSERT INTO audit VALUES(5,1798866775298738,'key.rotate','key_79e57e455a0a46a0','Rotated the key "live", with 36,500 days of grace',replace('key.rotate\nkey_79e57e455a0a46a0\nrotated the key "live", with 36,500 days of grace','\n',char(10)),'{"id":"key_79e57e455a0a46a0","name":"live","account":"acct_f0601e8756e4d19c","account_name":"Zoë & Co","tier":"gold","enabled":true,"status":"active","expires_at":null,"note":"O''Brien''s","hint":"...mer","grace_until":null}','{"id":"key_79e57e455a0a46a0","name":"live","account":"acct_f0601e8756e4d19c","account_name":"Zoë & Co","tier":"gold","enabled":true,"status":"active","expires_at":null,"note":"O''Brien''s","hint":"...rent","grace_until":"2126-12-09T05:12:55.298Z"}');
INSERT INTO audit VALUES(6,1798866775309118,'key.create','key_26b8dd1bf7904f23','Created the key "off" on free',replace('key.create\nkey_26b8dd1bf7904f23\ncreated the key "off" on free','\n',char(10)),'null','{"id":"key_26b8dd1bf7904f23","name":"off","account":"acct_26b8dd1bf7904f23","account_name":"off","tier":"free","enabled":false,"status":"disabled","expires_at":null,"note":"","hint":"...bled","grace_until":null}');
INSERT INTO audit VALUES(7,1798866775321174,'key.create','key_b00b216440adb891','Created the key "trial" on free',replace('key.create\nkey_b00b216440adb891\ncreated the key "trial" on free','\n',char(10)),'null','{"id":"key_b00b216440adb891","name":"trial","account":"acct_b00b216440adb891","account_name":"trial","tier":"free","enabled":true,"status":"expired","expires_at":"2020-01-01T00:00:00Z","note":"","hint":"...ired","grace_until":null}');
INSERT INTO audit VALUES(8,1798866775333098,'key.create','key_397b2e75a7e55375','Created the key "gone" on pro',replace('key.create\nkey_397b2e75a7e55375\ncreated the key "gone" on pro','\n',char(10)),'null','{"id":"key_397b2e75a7e55375","name":"gone","account":"acct_397b2e75a7e55375","account_name":"gone","tier":"pro","enabled":true,"status":"active","expires_at":null,"note":"","hint":"sk-33b...a836","grace_until":null}');
INSERT INTO audit VALUES(9,1798866775350386,'key.delete','key_397b2e75a7e55375','Deleted the key "gone"',replace('key.delete\nkey_397b2e75a7e55375\ndeleted the key "gone"','\n',char(10)),'{"id":"key_397b2e75a7e55375","name":"gone","account":"acct_397b2e75a7e55375","account_name":"gone","tier":"pro","enabled":true,"status":"active","expires_at":null,"note":"","hint":"sk-33b...a836","grace_until":null}','null');
INSERT INTO audit VALUES(10,1798866775362714,'ban.create','ban_3d00bfcb50c6455c','Banned "198.51.100.0/24" until lifted',replace('ban.create\nban_3d00bfcb50c6455c\nbanned "198.51.100.0/24" until lifted','\n',char(10)),'null','{"id":"ban_3d00bfcb50c6455c","target":"198.51.100.0/24","name":"198.51.100.0/24","simulated":false,"until":null,"reason":"scraping"}');
CREATE TABLE resets (
  serial INTEGER PRIMARY KEY, client TEXT NOT NULL, limit_name TEXT NOT NULL, at INTEGER NOT NULL
) STRICT;
INSERT INTO resets VALUES(1,'127.0.0.1','1h',1798866775370000);
CREATE TABLE deleted_accounts (id INTEGER PRIMARY KEY, name TEXT NOT NULL, folded TEXT NOT NULL) STRICT;
INSERT INTO deleted_accounts VALUES(4141955365160178549,'gone','gone');
CREATE TABLE deleted_keys (id INTEGER PRIMARY KEY, account INTEGER NOT NULL, name TEXT NOT NULL) STRICT;
INSERT INTO deleted_keys VALUES(4141955365160178549,4141955365160178549,'gone');
CREATE TABLE deleted_secrets (
  key INTEGER NOT NULL, position INTEGER NOT NULL, hash BLOB NOT NULL, PRIMARY KEY (key, position)
) STRICT, WITHOUT ROWID;
INSERT INTO deleted_secrets VALUES(4141955365160178549,0,X'61ec25d2a4d0cc82accc4d41fce0d3981cb7976154975c76ff10402ade0805d3');
CREATE TABLE deleted_bans (id INTEGER PRIMARY KEY) STRICT;
INSERT INTO deleted_bans VALUES(7214309561184417725);
CREATE TABLE group_position (position TEXT NOT NULL) STRICT;
CREATE TABLE shared_records (
  name TEXT PRIMARY KEY, version INTEGER NOT NULL, digest INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE nodes (
  id TEXT PRIMARY KEY, is_self INTEGER NOT NULL, name TEXT NOT NULL, last_seen INTEGER NOT NULL, entry TEXT NOT NULL
) STRICT;
CREATE INDEX accounts_by_name ON accounts (folded);
CREATE INDEX accounts_by_tier ON accounts (tier, folded);
CREATE INDEX keys_by_name ON keys (folded, id, owner, words);
CREATE INDEX keys_by_account ON keys (account, folded);
CREATE INDEX keys_by_hash ON keys (hash);
CREATE INDEX former_secrets_by_hash ON former_secrets (hash);
CREATE UNIQUE INDEX resets_by_client ON resets (client, limit_name);
CREATE INDEX deleted_accounts_by_name ON deleted_accounts (folded);
CREATE INDEX deleted_keys_by_name ON deleted_keys (name, account);
CREATE INDEX deleted_secrets_by_hash ON deleted_secrets (hash);
COMMIT;
PRAGMA user_version = 1;
