-- A line's first commit follows its parent, and it reads what it has not written from its base.
CREATE TABLE lines (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    owner       INTEGER NOT NULL DEFAULT 0,
    parent_line INTEGER NOT NULL DEFAULT 0,
    parent_seq  INTEGER NOT NULL DEFAULT 0,
    parent_id   TEXT    NOT NULL DEFAULT '',
    base_line   INTEGER NOT NULL DEFAULT 0,
    base_seq    INTEGER NOT NULL DEFAULT 0,
    base_id     TEXT    NOT NULL DEFAULT '',
    token       TEXT    NOT NULL,
    head        INTEGER NOT NULL DEFAULT 0,
    commit_id   TEXT    NOT NULL,
    sealed      INTEGER NOT NULL DEFAULT 0,
    protected   INTEGER NOT NULL DEFAULT 0,
    horizon     INTEGER NOT NULL DEFAULT 0,
    epoch       INTEGER NOT NULL DEFAULT 0, -- of the newest lease
    format      INTEGER NOT NULL DEFAULT 1  -- the store's
) STRICT;
CREATE INDEX horizons ON lines (owner, id) WHERE horizon > 0;
INSERT INTO lines (id, token, commit_id) VALUES (1, 'root', 'root');

-- Each format that the store has been in, and the release that set it.
CREATE TABLE formats (
    format  INTEGER PRIMARY KEY,
    release TEXT    NOT NULL,
    time_us INTEGER NOT NULL
) STRICT;

CREATE TABLE commits (
    line        INTEGER NOT NULL,
    seq         INTEGER NOT NULL,
    id          TEXT    NOT NULL,
    size        INTEGER NOT NULL, -- of its rows, in bytes, roughly
    author      TEXT    NOT NULL,
    time_us     INTEGER NOT NULL,
    message     TEXT    NOT NULL,
    merged_line INTEGER NOT NULL,
    merged_seq  INTEGER NOT NULL,
    merged_id   TEXT    NOT NULL,
    details     TEXT,
    PRIMARY KEY (line, seq)
) STRICT, WITHOUT ROWID;
CREATE INDEX commits_by_id ON commits (id);
CREATE INDEX merges ON commits (line, seq, merged_line) WHERE merged_line > 0;

-- Every version of every entry. A tombstone has no body.
CREATE TABLE entries (
    line    INTEGER NOT NULL,
    parent  TEXT    NOT NULL,
    name    TEXT    NOT NULL,
    seq     INTEGER NOT NULL,
    kind    TEXT    NOT NULL,
    id      TEXT    NOT NULL,
    creator TEXT    NOT NULL,
    body    TEXT
) STRICT;
CREATE UNIQUE INDEX entries_by_key ON entries (line, parent, name, seq);
CREATE INDEX entries_by_commit ON entries (line, seq);

-- Derived: the newest row of each key, for checks and listings.
CREATE TABLE keys (
    line   INTEGER NOT NULL,
    parent TEXT    NOT NULL,
    name   TEXT    NOT NULL,
    seq    INTEGER NOT NULL,
    dead   INTEGER NOT NULL,
    kind   TEXT    NOT NULL,
    id     TEXT    NOT NULL,
    PRIMARY KEY (line, parent, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX live_keys ON keys (line, parent, kind, name) WHERE dead = 0;
CREATE INDEX keys_by_name ON keys (name, parent);

-- The commits at which a pruned line can still be read. Its highest is its floor, and stands for every later one too.
CREATE TABLE kept (
    line INTEGER NOT NULL,
    seq  INTEGER NOT NULL,
    PRIMARY KEY (line, seq)
) STRICT, WITHOUT ROWID;

-- Derived: the directories in which the entries at each key of a catalog have ever had files.
CREATE TABLE claims (
    owner  INTEGER NOT NULL,
    parent TEXT    NOT NULL,
    name   TEXT    NOT NULL,
    dir    TEXT    NOT NULL,
    PRIMARY KEY (dir, owner, parent, name)
) STRICT, WITHOUT ROWID;

-- Derived: the words and the ids that the entries at each key of a catalog have ever had.
CREATE TABLE terms (
    owner  INTEGER NOT NULL,
    parent TEXT    NOT NULL,
    name   TEXT    NOT NULL,
    term   TEXT    NOT NULL,
    PRIMARY KEY (owner, term, parent, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE receipts (
    scope       TEXT    NOT NULL,
    key         TEXT    NOT NULL,
    fingerprint TEXT    NOT NULL,
    result      TEXT    NOT NULL,
    seq         INTEGER NOT NULL,
    time_us     INTEGER NOT NULL,
    PRIMARY KEY (scope, key)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    subject TEXT    NOT NULL,
    body    TEXT    NOT NULL,
    done    INTEGER NOT NULL DEFAULT 0,
    added_s INTEGER NOT NULL DEFAULT (unixepoch())
) STRICT;
CREATE INDEX jobs_by_subject ON jobs (subject, id);
CREATE INDEX pending_jobs ON jobs (id) WHERE done = 0;

-- One row for each key of a lease. They share its epoch and expiry.
CREATE TABLE leases (
    id         TEXT    NOT NULL,
    line       INTEGER NOT NULL,
    parent     TEXT    NOT NULL,
    name       TEXT    NOT NULL,
    exclusive  INTEGER NOT NULL,
    epoch      INTEGER NOT NULL,
    holder     TEXT    NOT NULL,
    expires_ms INTEGER NOT NULL,
    PRIMARY KEY (id, parent, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX leases_by_key ON leases (line, parent, name);

CREATE TABLE nodes (
    id            TEXT    PRIMARY KEY,
    body          TEXT    NOT NULL,
    beat_ms       INTEGER NOT NULL,
    oldest_format INTEGER NOT NULL,
    newest_format INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
