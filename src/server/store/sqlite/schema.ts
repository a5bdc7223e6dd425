import { existsSync } from "node:fs";
import { Database } from "../../../base/database.ts";

const VERSION_1 = `
  -- Keys are never reused, so work queued for a deleted session cannot touch a new one.
  CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT UNIQUE, -- null while its rows are being deleted
    vendor TEXT NOT NULL,
    title TEXT,
    title_rank INTEGER NOT NULL DEFAULT 0,
    cwd TEXT, model TEXT, repository TEXT, branch TEXT, user TEXT,
    activity TEXT NOT NULL DEFAULT 'unknown',
    waiting_for TEXT,
    seen_at INTEGER NOT NULL
  );

  CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    is_open INTEGER NOT NULL DEFAULT 1,
    has_start INTEGER NOT NULL DEFAULT 0,
    source TEXT,
    started_at INTEGER, ended_at INTEGER, -- by the client's clock
    opened_at INTEGER NOT NULL, closed_at INTEGER, -- by ours
    end_reason TEXT, end_detail TEXT,
    summary TEXT, summary_model TEXT,
    is_summarised INTEGER NOT NULL DEFAULT 0 -- a summary from before the end does not count
  );
  CREATE INDEX runs_of_session ON runs (session, id);

  -- Every started_at and ended_at ever received, including those that changed nothing.
  CREATE TABLE marks (
    session INTEGER NOT NULL, kind TEXT NOT NULL, at INTEGER NOT NULL, run INTEGER,
    PRIMARY KEY (session, kind, at)
  ) WITHOUT ROWID;

  CREATE TABLE streams (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL,
    agent_id TEXT NOT NULL, -- empty for the main transcript
    agent_type TEXT,
    after_line INTEGER NOT NULL DEFAULT -1,
    is_stopped INTEGER NOT NULL DEFAULT 0,
    last_line INTEGER NOT NULL DEFAULT -1,
    indexed_line INTEGER NOT NULL DEFAULT -1,
    activity_line INTEGER NOT NULL DEFAULT -1, -- lines up to here are older than the last hook
    line_count INTEGER NOT NULL DEFAULT 0,
    UNIQUE (session, agent_id)
  );

  CREATE TABLE lines (stream INTEGER NOT NULL, number INTEGER NOT NULL, body BLOB NOT NULL, UNIQUE (stream, number));

  CREATE TABLE gaps (
    stream INTEGER NOT NULL, line INTEGER NOT NULL, cause TEXT NOT NULL, bytes INTEGER NOT NULL,
    PRIMARY KEY (stream, line)
  ) WITHOUT ROWID;

  -- What was said and changed, read from the lines in the background. It serves the recap and the search.
  CREATE TABLE passages (
    id INTEGER PRIMARY KEY,
    stream INTEGER NOT NULL, line INTEGER, key TEXT, type TEXT NOT NULL, timestamp TEXT NOT NULL, content TEXT NOT NULL
  );
  CREATE INDEX passages_of_stream ON passages (stream);
  CREATE UNIQUE INDEX passages_by_key ON passages (stream, key) WHERE key IS NOT NULL;
  CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
  );
  -- Left to itself, FTS5 merges in bursts long enough to hold up a batch. We merge in small steps instead.
  INSERT INTO words (words, rank) VALUES ('automerge', 0), ('crisismerge', 200), ('usermerge', 8);
`;

const VERSION_2 = `
  ALTER TABLE sessions ADD COLUMN repository_key TEXT;
  ALTER TABLE sessions ADD COLUMN cue TEXT; -- the last hook that told of the turn
  UPDATE sessions SET cue = CASE activity WHEN 'waiting' THEN 'asking' WHEN 'idle' THEN 'stopped' END;
  ALTER TABLE runs ADD COLUMN status TEXT; -- what its watcher last told, as JSON
  ALTER TABLE streams ADD COLUMN reader_version INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE streams ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

  -- Like the passages, these three are the reader's, and are made again from the lines when its version changes.
  CREATE TABLE readings (stream INTEGER PRIMARY KEY, line INTEGER NOT NULL, state TEXT NOT NULL);
  CREATE TABLE revised (stream INTEGER NOT NULL, line INTEGER NOT NULL, entries TEXT NOT NULL, PRIMARY KEY (stream, line)) WITHOUT ROWID;
  CREATE TABLE undone (stream INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, PRIMARY KEY (stream, first)) WITHOUT ROWID;

  -- Reading again can add a passage between others, so the recap is in the order of lines. A summary has none.
  ALTER TABLE passages ADD COLUMN after_line INTEGER;
  UPDATE passages SET after_line = coalesce(
    (SELECT max(line) FROM passages AS earlier WHERE earlier.stream = passages.stream AND earlier.id < passages.id), -1
  ) WHERE line IS NULL;
  DROP INDEX passages_of_stream;
  CREATE INDEX passages_in_order ON passages (stream, coalesce(line, after_line));

  -- A watcher also tells of gaps that have no line of their own, and so share a number.
  ALTER TABLE gaps RENAME TO gaps_1;
  CREATE TABLE gaps (
    stream INTEGER NOT NULL, line INTEGER NOT NULL, cause TEXT NOT NULL, bytes INTEGER NOT NULL,
    PRIMARY KEY (stream, line, cause)
  ) WITHOUT ROWID;
  INSERT INTO gaps SELECT * FROM gaps_1;
  DROP TABLE gaps_1;

  -- The lease. Its times are by our clock.
  ALTER TABLE runs ADD COLUMN lease_ms INTEGER NOT NULL DEFAULT 86400000;
  ALTER TABLE runs ADD COLUMN is_renewed INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE runs ADD COLUMN heard_at INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE runs ADD COLUMN expires_at INTEGER; -- null once it has an end
  ALTER TABLE runs ADD COLUMN is_lapsed INTEGER NOT NULL DEFAULT 0; -- its end is ours, and can be replaced or withdrawn
  ALTER TABLE runs ADD COLUMN end_cause TEXT;
  UPDATE runs SET heard_at = iif(is_open, (SELECT seen_at FROM sessions WHERE key = session), opened_at) WHERE closed_at IS NULL;
  UPDATE runs SET expires_at = heard_at + lease_ms WHERE closed_at IS NULL;
  CREATE INDEX runs_by_expiry ON runs (expires_at) WHERE expires_at NOT NULL;

  -- The summary that we write when none comes. Runs that had ended by now get none.
  ALTER TABLE runs ADD COLUMN is_summary_off INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE runs ADD COLUMN summary_due_at INTEGER;
  ALTER TABLE runs ADD COLUMN own_summary TEXT;
  ALTER TABLE runs ADD COLUMN extent TEXT; -- how far its streams had got when the next run began, as JSON
  UPDATE runs SET is_summary_off = 1 WHERE closed_at IS NULL AND NOT is_open; -- their extent is not known
  CREATE INDEX runs_by_summary_due ON runs (summary_due_at) WHERE summary_due_at NOT NULL;
`;

const VERSION_3 = `
  -- One row for each request to a model in each stream that tells of it. It is the reader's, like the passages.
  CREATE TABLE usage (
    stream INTEGER NOT NULL, request TEXT NOT NULL, at INTEGER NOT NULL, model TEXT NOT NULL, band INTEGER NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, cache_write_hour INTEGER NOT NULL,
    PRIMARY KEY (stream, request)
  ) WITHOUT ROWID;
  CREATE INDEX usage_by_request ON usage (request, output);
  CREATE INDEX passages_of_files ON passages (stream) WHERE type IN ('read', 'write', 'edit');

  -- So that an import does not bring them back. Ids are hashed, because a delete leaves nothing that can be read.
  CREATE TABLE deleted (id_hash BLOB PRIMARY KEY) WITHOUT ROWID;
`;

const VERSION_4 = `
  -- What was recorded before there were accounts is the shared token's.
  ALTER TABLE sessions ADD COLUMN owner TEXT NOT NULL DEFAULT 'admin';
  ALTER TABLE sessions ADD COLUMN is_private INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sessions ADD COLUMN machine TEXT;
  ALTER TABLE deleted ADD COLUMN owner TEXT NOT NULL DEFAULT 'admin';
  ALTER TABLE deleted ADD COLUMN is_private INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE deleted ADD COLUMN is_final INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE deleted ADD COLUMN is_erased INTEGER NOT NULL DEFAULT 1;
  CREATE INDEX deleted_unerased ON deleted (is_erased) WHERE NOT is_erased;
  CREATE TABLE tokens (name TEXT PRIMARY KEY, role TEXT NOT NULL, hash TEXT NOT NULL UNIQUE, created_at INTEGER NOT NULL);
  CREATE TABLE passes (hash TEXT PRIMARY KEY, kind TEXT NOT NULL, token_hash TEXT NOT NULL, expires_at INTEGER NOT NULL);
  CREATE INDEX passes_of_token ON passes (token_hash);

  -- What a list shows of a session's last turn. The indexer keeps it, and comes back to a stream that is stale.
  ALTER TABLE sessions ADD COLUMN activity_at INTEGER;
  ALTER TABLE sessions ADD COLUMN ending TEXT;
  ALTER TABLE sessions ADD COLUMN is_left_open INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE streams ADD COLUMN is_stale INTEGER NOT NULL DEFAULT 0;
  UPDATE streams SET is_stale = 1 WHERE agent_id = '';
  CREATE INDEX streams_behind ON streams (id) WHERE (indexed_line < last_line OR is_stale);
  CREATE INDEX runs_open ON runs (session) WHERE is_open;
  CREATE INDEX runs_by_change ON runs (
    CASE WHEN ended_at < closed_at THEN ended_at ELSE coalesce(closed_at, opened_at) END, session
  ) WHERE NOT is_open;
`;

const PLAIN_NAMES = `replace(concat_ws(' ', title, coalesce(repository, cwd), CASE WHEN repository_key LIKE 'local:%' THEN cwd END, branch,
  "user", CASE owner WHEN 'admin' THEN "user" ELSE owner END), '…', '...')`;

const VERSION_5 = `
  -- Lines from first to last, and passages' texts, compressed. What is stored already is moved into them in the background.
  CREATE TABLE blocks (
    stream INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, count INTEGER NOT NULL, body BLOB NOT NULL,
    UNIQUE (stream, first), UNIQUE (stream, last)
  );
  CREATE TABLE texts (id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, body BLOB NOT NULL);
  CREATE INDEX texts_of_stream ON texts (stream);
  ALTER TABLE passages ADD COLUMN block INTEGER;
  ALTER TABLE passages ADD COLUMN part INTEGER;
  ALTER TABLE streams ADD COLUMN packed_line INTEGER NOT NULL DEFAULT -1;
  CREATE INDEX streams_unpacked ON streams (id) WHERE packed_line < indexed_line;

  -- The tables of the search index, which words.ts explains.
  CREATE TABLE shards (name TEXT PRIMARY KEY, traces TEXT NOT NULL DEFAULT 'none') WITHOUT ROWID;
  INSERT INTO shards (name) VALUES ('words');

  -- With these, a list's counts, choices and search read no session's row.
  CREATE INDEX sessions_left_open ON sessions (key) WHERE is_left_open;
  CREATE INDEX sessions_by_kind ON sessions (repository, repository_key, cwd, vendor, owner, user, is_private) WHERE id IS NOT NULL;
  CREATE INDEX sessions_by_names ON sessions (
    CASE WHEN length(${PLAIN_NAMES}) = octet_length(${PLAIN_NAMES}) THEN lower(${PLAIN_NAMES}) ELSE '' END
  );
`;

const MIGRATIONS = [VERSION_1, VERSION_2, VERSION_3, VERSION_4, VERSION_5];

export function openServerDatabase(path: string): Database {
  if (!existsSync(path)) createWithLargePages(path);
  const db = new Database(path, { migrations: MIGRATIONS, busyTimeoutMs: 1000 });
  // People delete a session because of what is in it, so freed pages are overwritten.
  db.exec("PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 600; PRAGMA journal_size_limit = 6291456");
  // A statement's own journal would otherwise be a file. The cache holds what a search needs of each shard.
  db.exec("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192");
  return db;
}

/** With the default 4 KiB, a line of just over 2 KiB would leave half of its page empty. */
function createWithLargePages(path: string): void {
  const db = new Database(path, { migrations: [], busyTimeoutMs: 1000 });
  db.exec("PRAGMA page_size = 8192; VACUUM");
  db.close();
}
