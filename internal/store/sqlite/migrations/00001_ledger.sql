CREATE TABLE lines (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    head      INTEGER NOT NULL DEFAULT 0,
    commit_id TEXT    NOT NULL DEFAULT '',
    epoch     INTEGER NOT NULL DEFAULT 0 -- of the newest lease
) STRICT;
INSERT INTO lines (id) VALUES (1);

CREATE TABLE commits (
    line    INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    id      TEXT    NOT NULL,
    author  TEXT    NOT NULL,
    time_us INTEGER NOT NULL,
    message TEXT    NOT NULL,
    PRIMARY KEY (line, seq)
) STRICT, WITHOUT ROWID;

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

-- Derived: the directories in which each live entry may have files.
CREATE TABLE claims (
    line   INTEGER NOT NULL,
    parent TEXT    NOT NULL,
    name   TEXT    NOT NULL,
    dir    TEXT    NOT NULL,
    PRIMARY KEY (line, parent, name, dir)
) STRICT, WITHOUT ROWID;
CREATE INDEX claims_by_dir ON claims (dir);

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
    done    INTEGER NOT NULL DEFAULT 0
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
    id      TEXT    PRIMARY KEY,
    body    TEXT    NOT NULL,
    beat_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
