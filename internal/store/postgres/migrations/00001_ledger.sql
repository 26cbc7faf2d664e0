-- Keys use the "C" collation, so that they compare bytewise. Bodies are json and
-- not jsonb, so that they come back as they went in.

-- A line's first commit follows its parent, and it reads what it has not written from its base.
CREATE TABLE tarn.lines (
    id          bigint  GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    owner       bigint  NOT NULL DEFAULT 0,
    parent_line bigint  NOT NULL DEFAULT 0,
    parent_seq  bigint  NOT NULL DEFAULT 0,
    parent_id   text    NOT NULL DEFAULT '',
    base_line   bigint  NOT NULL DEFAULT 0,
    base_seq    bigint  NOT NULL DEFAULT 0,
    base_id     text    NOT NULL DEFAULT '',
    token       text    NOT NULL,
    head        bigint  NOT NULL DEFAULT 0,
    commit_id   text    NOT NULL,
    sealed      boolean NOT NULL DEFAULT false,
    protected   boolean NOT NULL DEFAULT false,
    horizon     bigint  NOT NULL DEFAULT 0,
    epoch       bigint  NOT NULL DEFAULT 0, -- of the newest lease
    format      integer NOT NULL DEFAULT 1  -- the store's, here so that a commit's own lock covers it
) WITH (fillfactor = 20);
CREATE INDEX horizons ON tarn.lines (owner, id) WHERE horizon > 0;
INSERT INTO tarn.lines (token, commit_id) VALUES ('root', 'root');

-- Each format that the store has been in, and the release that set it.
CREATE TABLE tarn.formats (
    format  integer     PRIMARY KEY,
    release text        NOT NULL,
    time    timestamptz NOT NULL
);

CREATE TABLE tarn.commits (
    line        bigint           NOT NULL,
    seq         bigint           NOT NULL,
    id          text COLLATE "C" NOT NULL,
    author      text             NOT NULL,
    time        timestamptz      NOT NULL,
    message     text             NOT NULL,
    merged_line bigint           NOT NULL,
    merged_seq  bigint           NOT NULL,
    merged_id   text             NOT NULL,
    details     json,
    size        bigint           NOT NULL, -- of its rows, in bytes, roughly
    PRIMARY KEY (line, seq)
);
CREATE INDEX commits_by_id ON tarn.commits (id);
CREATE INDEX merges ON tarn.commits (line, seq) WHERE merged_line > 0;

-- Every version of every entry. A tombstone has no body.
CREATE TABLE tarn.entries (
    line    bigint           NOT NULL,
    parent  text COLLATE "C" NOT NULL,
    name    text COLLATE "C" NOT NULL,
    seq     bigint           NOT NULL,
    kind    text             NOT NULL,
    id      text             NOT NULL,
    creator text             NOT NULL,
    body    json,
    PRIMARY KEY (line, parent, name, seq)
);
-- Every seq is above 0. A query says so to ask for this index, and no look-up by key can stray into it.
CREATE INDEX entries_by_commit ON tarn.entries (line, seq) WHERE seq > 0;

-- Derived: the newest row of each key, for checks and listings.
CREATE TABLE tarn.keys (
    line   bigint           NOT NULL,
    parent text COLLATE "C" NOT NULL,
    name   text COLLATE "C" NOT NULL,
    seq    bigint           NOT NULL,
    dead   boolean          NOT NULL,
    kind   text             NOT NULL,
    id     text             NOT NULL,
    PRIMARY KEY (line, parent, name)
) WITH (fillfactor = 70);
CREATE INDEX live_keys ON tarn.keys (line, parent, kind, name) WHERE NOT dead;
-- Finds a key on every line. It is of a hash, so that no look-up on one line can stray into it.
CREATE INDEX keys_by_hash ON tarn.keys (hashtextextended(parent || '/' || name, 0));

-- The commits at which a pruned line can still be read. Its highest is its floor, and stands for every later one too.
CREATE TABLE tarn.kept (
    line bigint NOT NULL,
    seq  bigint NOT NULL,
    PRIMARY KEY (line, seq)
);

-- Derived: the directories in which the entries at each key of a catalog have ever had files.
-- A row may come twice: a unique index would make two branches wait for each other.
CREATE TABLE tarn.claims (
    owner  bigint           NOT NULL,
    parent text COLLATE "C" NOT NULL,
    name   text COLLATE "C" NOT NULL,
    dir    text COLLATE "C" NOT NULL,
    hash   bigint           NOT NULL -- of the owner and key, which are too long to index beside dir
);
CREATE INDEX claims_by_dir ON tarn.claims (dir, hash);
ALTER TABLE tarn.claims REPLICA IDENTITY FULL;

-- Derived: the words and the ids that the entries at each key of a catalog have ever had. A row may come twice, as a claim may.
CREATE TABLE tarn.terms (
    owner  bigint           NOT NULL,
    parent text COLLATE "C" NOT NULL,
    name   text COLLATE "C" NOT NULL,
    term   text COLLATE "C" NOT NULL
);
CREATE INDEX terms_in_order ON tarn.terms (owner, term, parent, name);
ALTER TABLE tarn.terms REPLICA IDENTITY FULL;

CREATE TABLE tarn.receipts (
    scope       text COLLATE "C" NOT NULL,
    key         text COLLATE "C" NOT NULL,
    fingerprint text             NOT NULL,
    result      json             NOT NULL,
    seq         bigint           NOT NULL,
    time        timestamptz      NOT NULL,
    PRIMARY KEY (scope, key)
);
CREATE INDEX receipts_by_time ON tarn.receipts (time);

CREATE TABLE tarn.jobs (
    id      bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject text COLLATE "C" NOT NULL,
    body    json             NOT NULL,
    done    boolean          NOT NULL DEFAULT false,
    added   timestamptz      NOT NULL DEFAULT now()
);
CREATE INDEX jobs_by_subject ON tarn.jobs (subject);
CREATE INDEX pending_jobs ON tarn.jobs (id) WHERE NOT done;

-- One row for each key of a lease. They share its epoch and expiry.
CREATE TABLE tarn.leases (
    id        text COLLATE "C" NOT NULL,
    line      bigint           NOT NULL,
    parent    text COLLATE "C" NOT NULL,
    name      text COLLATE "C" NOT NULL,
    exclusive boolean          NOT NULL,
    epoch     bigint           NOT NULL,
    holder    text             NOT NULL,
    expires   timestamptz      NOT NULL,
    PRIMARY KEY (id, parent, name)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
CREATE INDEX leases_by_key ON tarn.leases (line, parent, name);

CREATE TABLE tarn.nodes (
    id            text COLLATE "C" PRIMARY KEY,
    body          json        NOT NULL,
    beat          timestamptz NOT NULL,
    oldest_format integer     NOT NULL,
    newest_format integer     NOT NULL
);

-- The last batch that each node sent to each line, and its outcomes. A batch runs
-- only if its epoch is above the one here, so it runs once however often it is sent.
CREATE TABLE tarn.batches (
    node     text COLLATE "C" NOT NULL,
    line     bigint           NOT NULL,
    epoch    bigint           NOT NULL,
    outcomes jsonb            NOT NULL,
    time     timestamptz      NOT NULL,
    PRIMARY KEY (node, line)
) WITH (fillfactor = 20);
