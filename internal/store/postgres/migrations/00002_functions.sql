-- A function's name ends in its version. A change adds a new one beside it, so that
-- nodes of two releases can run together. Their plans are kept for the session, so
-- they forbid the table scans that look cheap while a table is still small.
-- Taking an array out of a jsonb value copies it, so each is taken once, outside its loop.

-- Limits how long this transaction can wait for a lock, or keep one while its client
-- is stalled. Before PostgreSQL 17, the nodes that it holds up end it instead.
CREATE FUNCTION tarn.bound_1(limit_ms integer) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- This is the first limit to pass, because it alone tells the client that nothing was done.
    PERFORM set_config('lock_timeout', (limit_ms * 9 / 10)::text, true);
    -- The role's own limit may be shorter than a fair wait for the line.
    PERFORM set_config('statement_timeout', '0', true);
    IF current_setting('server_version_num')::integer >= 170000 THEN
        -- Only a timer that is not running takes a new value.
        PERFORM set_config('transaction_timeout', '0', true), set_config('transaction_timeout', limit_ms::text, true);
    END IF;
END $$;

-- Refuses a caller that does not support a line's format, and names a release that does.
CREATE FUNCTION tarn.refuse_1(line_format integer) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE 'the store is in format %', line_format USING ERRCODE = 'TF001', DETAIL = line_format,
        HINT = coalesce((SELECT release FROM tarn.formats WHERE format = line_format), 'unknown');
END $$;

-- Raises every line to a format, unless that would shut out a node that has lately been heard.
CREATE FUNCTION tarn.finalize_1(to_format integer, by_release text, within interval) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    from_format integer;
BEGIN
    PERFORM FROM tarn.lines WHERE id = 1 AND format >= to_format;
    IF FOUND THEN RETURN; END IF;
    -- A heartbeat either comes before this lock and is seen below, or waits and sees the new format.
    LOCK TABLE tarn.nodes IN EXCLUSIVE MODE;
    -- Locking the rows instead would miss a line that is being made, and could deadlock with a commit.
    LOCK TABLE tarn.lines IN EXCLUSIVE MODE;
    SELECT format INTO from_format FROM tarn.lines WHERE id = 1 FOR UPDATE;
    IF from_format >= to_format THEN RETURN; END IF;
    PERFORM FROM tarn.nodes WHERE newest_format >= from_format AND newest_format < to_format AND beat > now() - within;
    IF FOUND THEN RAISE 'a live node does not support format %', to_format USING ERRCODE = 'TF002'; END IF;
    INSERT INTO tarn.formats (format, release, time) VALUES (to_format, by_release, now());
    UPDATE tarn.lines SET format = to_format;
END $$;

-- Returns the first check of write w that fails, or null. The caller holds the line and those
-- that w fences. ln is the line as the batch has left it so far, which its row is not.
CREATE FUNCTION tarn.judge_1(ln tarn.lines, w jsonb, leased boolean) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    on_line   bigint := ln.id;
    base      bigint := w->>'base';
    base_id   text   := w->>'base_id';
    changes   jsonb  := w->'changes';
    checks    jsonb  := w->'checks';
    fences    jsonb  := w->'fences';
    fenced    tarn.lines;
    since     bigint;
    own_epoch bigint;
    c         jsonb;
    wanted    text;
    broken    boolean;
BEGIN
    IF NOT (base = ln.head AND base_id = ln.commit_id OR base = 0 AND base_id IN ('', ln.token)) THEN
        SELECT id <> base_id INTO broken FROM tarn.commits WHERE line = on_line AND seq = base;
        IF broken IS NOT false THEN RETURN '{"failed": "history"}'; END IF;
    END IF;
    IF changes <> '[]' AND (ln.sealed OR ln.protected AND w ? 'unprotected') THEN
        RETURN '{"failed": "closed"}';
    END IF;
    IF base < ln.head AND base_id <> '' THEN -- Below the floor, a key that was written since may have left no trace.
        PERFORM FROM tarn.kept WHERE line = on_line AND seq > base LIMIT 1;
        IF FOUND THEN RETURN '{"failed": "history"}'; END IF;
    END IF;
    FOR i IN 0 .. jsonb_array_length(fences) - 1 LOOP
        c := fences->i;
        fenced := ln;
        IF (c->>'line')::bigint <> on_line THEN
            SELECT * INTO fenced FROM tarn.lines WHERE id = (c->>'line')::bigint;
        END IF;
        IF fenced.id IS NULL OR c->>'token' NOT IN (fenced.token, '')
            OR (c->>'head')::bigint NOT IN (fenced.head, -1) OR (c->>'horizon')::bigint NOT IN (fenced.horizon, -1) THEN
            RETURN '{"failed": "fence"}';
        END IF;
        IF c ? 'unchanged' AND c->>'since_id' <> fenced.commit_id THEN
            since := c->>'since';
            SELECT id <> c->>'since_id' INTO broken FROM tarn.commits WHERE line = fenced.id AND seq = since;
            IF coalesce(broken, since > 0) THEN RETURN '{"failed": "fence"}'; END IF;
            PERFORM FROM tarn.kept WHERE line = fenced.id AND seq > since LIMIT 1;
            IF FOUND THEN RETURN '{"failed": "fence"}'; END IF;
            PERFORM FROM jsonb_array_elements(c->'unchanged') k
            WHERE (SELECT seq FROM tarn.keys WHERE line = fenced.id AND parent = k->>'parent' AND name = k->>'name') > since LIMIT 1;
            IF FOUND THEN RETURN '{"failed": "fence"}'; END IF;
        END IF;
    END LOOP;
    IF w ? 'lease' THEN
        SELECT epoch INTO own_epoch FROM tarn.leases WHERE id = w->>'lease' AND expires > clock_timestamp() LIMIT 1;
        IF NOT FOUND THEN RETURN '{"failed": "lease"}'; END IF;
    END IF;
    IF leased THEN
        changes := changes || (w->'later');
        FOR i IN 0 .. jsonb_array_length(changes) - 1 LOOP
            c := changes->i;
            FOREACH wanted IN ARRAY ARRAY[c->>'name', ''] LOOP -- The empty name stands for all under the parent.
                PERFORM FROM tarn.leases WHERE line = on_line AND parent = c->>'parent' AND name = wanted
                    AND exclusive AND expires > clock_timestamp() AND (own_epoch IS NULL OR epoch < own_epoch) LIMIT 1;
                IF FOUND THEN
                    RETURN jsonb_build_object('failed', 'change', 'key', jsonb_build_object('parent', c->'parent', 'name', c->'name'));
                END IF;
            END LOOP;
        END LOOP;
    END IF;
    FOR i IN 0 .. jsonb_array_length(checks) - 1 LOOP
        c := checks->i;
        CASE c->>'kind'
        WHEN 'unchanged' THEN
            SELECT seq > base INTO broken FROM tarn.keys WHERE line = on_line AND parent = c->>'parent' AND name = c->>'name';
        WHEN 'alive' THEN
            SELECT seq > base AND (dead OR id <> c->>'id') INTO broken
            FROM tarn.keys WHERE line = on_line AND parent = c->>'parent' AND name = c->>'name';
        WHEN 'empty' THEN
            SELECT true INTO broken FROM tarn.keys WHERE line = on_line AND parent = c->>'parent' AND NOT dead AND seq > base
            ORDER BY kind, name LIMIT 1; -- The order picks the index that has no dead keys.
        WHEN 'no-new-job' THEN
            -- The job may come from another line, so this line's lock does not cover it.
            -- Subjects share 1,024 locks, since a transaction cannot take many thousands.
            PERFORM pg_advisory_xact_lock(1952543342, hashtext(c->>'id') & 1023);
            SELECT true INTO broken FROM tarn.jobs WHERE subject = c->>'id' AND id + 0 > (c->>'job')::bigint LIMIT 1; -- "+ 0" rules out a walk by id.
        END CASE;
        IF broken THEN RETURN jsonb_build_object('failed', 'check', 'index', i); END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- Inserts the rows of write w as commit new_seq, which is 0 if it changes no entry.
-- Returns the ids of its jobs.
CREATE FUNCTION tarn.insert_1(on_line bigint, of_owner bigint, w jsonb, new_seq bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    changes  jsonb := w->'changes';
    fences   jsonb := w->'fences';
    jobs     jsonb := w->'jobs';
    c        jsonb;
    dirs     jsonb;
    key_hash bigint;
    job_id   bigint;
    job_ids  bigint[] := '{}';
BEGIN
    IF new_seq > 0 THEN
        INSERT INTO tarn.commits (line, seq, id, author, time, message, merged_line, merged_seq, merged_id, details, size)
        VALUES (on_line, new_seq, w->>'id', w->>'author', (w->>'time')::timestamptz, w->>'message',
            (w->>'merged_line')::bigint, (w->>'merged_seq')::bigint, w->>'merged_id', (w->>'details')::json, (w->>'size')::bigint);
    END IF;
    FOR i IN 0 .. jsonb_array_length(changes) - 1 LOOP
        c := changes->i;
        INSERT INTO tarn.entries (line, parent, name, seq, kind, id, creator, body)
        VALUES (on_line, c->>'parent', c->>'name', new_seq, c->>'kind', c->>'id', c->>'creator', (c->>'body')::json);
        INSERT INTO tarn.keys (line, parent, name, seq, dead, kind, id)
        VALUES (on_line, c->>'parent', c->>'name', new_seq, NOT c ? 'body', c->>'kind', c->>'id')
        ON CONFLICT (line, parent, name) DO UPDATE SET seq = excluded.seq, dead = excluded.dead, kind = excluded.kind, id = excluded.id;
        IF c ? 'claims' OR c ? 'terms' THEN -- A row that is found below must not be pruned before this commits.
            PERFORM pg_advisory_xact_lock_shared(1952543343, (of_owner & 1023)::integer);
        END IF;
        IF c ? 'claims' THEN
            dirs := c->'claims';
            key_hash := hashtextextended((c->>'parent') || '/' || (c->>'name'), of_owner);
            FOR j IN 0 .. jsonb_array_length(dirs) - 1 LOOP
                INSERT INTO tarn.claims (owner, parent, name, dir, hash)
                SELECT of_owner, c->>'parent', c->>'name', dirs->>j, key_hash WHERE NOT EXISTS (SELECT FROM tarn.claims
                    WHERE dir = dirs->>j AND hash = key_hash AND owner = of_owner AND parent = c->>'parent' AND name = c->>'name');
            END LOOP;
        END IF;
        IF c ? 'terms' THEN
            INSERT INTO tarn.terms (owner, parent, name, term)
            SELECT of_owner, c->>'parent', c->>'name', word FROM jsonb_array_elements_text(c->'terms') word WHERE NOT EXISTS (
                SELECT FROM tarn.terms WHERE owner = of_owner AND term = word AND parent = c->>'parent' AND name = c->>'name' OFFSET 0);
        END IF;
    END LOOP;
    FOR i IN 0 .. jsonb_array_length(fences) - 1 LOOP
        c := fences->i;
        IF c ? 'seal' OR c ? 'protect' THEN
            UPDATE tarn.lines SET sealed = sealed OR c ? 'seal', protected = protected OR c ? 'protect' WHERE id = (c->>'line')::bigint;
        END IF;
    END LOOP;
    IF w ? 'receipt' THEN
        -- If another line is taking the key just now, this fails, and the rerun finds it taken.
        c := w->'receipt';
        INSERT INTO tarn.receipts (scope, key, fingerprint, result, seq, time)
        VALUES (c->>'scope', c->>'key', c->>'fingerprint', (c->>'result')::json, new_seq, (c->>'time')::timestamptz);
    END IF;
    FOR i IN 0 .. jsonb_array_length(jobs) - 1 LOOP
        c := jobs->i;
        PERFORM pg_advisory_xact_lock(1952543342, hashtext(c->>'subject') & 1023);
        INSERT INTO tarn.jobs (subject, body) VALUES (c->>'subject', (c->>'body')::json) RETURNING id INTO job_id;
        job_ids := job_ids || job_id;
    END LOOP;
    IF w ? 'lease' THEN
        DELETE FROM tarn.leases WHERE id = w->>'lease';
    END IF;
    RETURN to_jsonb(job_ids);
END $$;

-- Judges and stores a batch of writes, and returns their outcomes; or null, if there is no such line.
-- others lists the other lines that they fence, in order of id. The caller supports the formats from oldest to newest.
-- It needs READ COMMITTED, under which each statement here sees what was committed before it began.
CREATE FUNCTION tarn.append_1(on_line bigint, from_node text, batch_epoch bigint, resent boolean, others bigint[], writes jsonb,
    oldest integer, newest integer)
RETURNS jsonb LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    ln       tarn.lines;
    other    bigint;
    theirs   integer;
    start    bigint;
    earlier  tarn.batches;
    leased   boolean;
    w        jsonb;
    refusal  jsonb;
    outcome  jsonb;
    results  jsonb[] := '{}';
BEGIN
    -- Lines are locked in order of id, so a branch's write that fences its control line cannot deadlock with the reverse.
    FOREACH other IN ARRAY others LOOP
        EXIT WHEN other > on_line;
        PERFORM FROM tarn.lines WHERE id = other FOR UPDATE;
    END LOOP;
    -- The lock is a statement of its own. One that also checked would judge by a
    -- snapshot from before it waited, and miss what the last holder committed.
    SELECT * INTO ln FROM tarn.lines WHERE id = on_line FOR UPDATE;
    IF NOT FOUND THEN RETURN NULL; END IF;
    start := ln.head;

    SELECT * INTO earlier FROM tarn.batches WHERE node = from_node AND line = on_line;
    IF earlier.epoch = batch_epoch THEN
        RETURN earlier.outcomes;
    ELSIF earlier.epoch > batch_epoch THEN
        RAISE 'batch % came after batch %', batch_epoch, earlier.epoch;
    ELSIF resent AND NOT FOUND THEN
        -- The row may have been pruned while the node was frozen.
        PERFORM FROM tarn.commits WHERE line = on_line
            AND seq > (SELECT min((x->>'base')::bigint) FROM jsonb_array_elements(writes) x WHERE x->'changes' <> '[]')
            AND id IN (SELECT x->>'id' FROM jsonb_array_elements(writes) x);
        IF FOUND THEN RAISE 'the outcomes of batch % are no longer kept', batch_epoch; END IF;
    END IF;

    -- This follows the look for an earlier copy, which may have landed before the format changed.
    IF ln.format NOT BETWEEN oldest AND newest THEN PERFORM tarn.refuse_1(ln.format); END IF;
    FOREACH other IN ARRAY others LOOP
        SELECT format INTO theirs FROM tarn.lines WHERE id = other FOR UPDATE;
        IF theirs NOT BETWEEN oldest AND newest THEN PERFORM tarn.refuse_1(theirs); END IF;
    END LOOP;

    PERFORM FROM tarn.leases WHERE line = on_line LIMIT 1;
    leased := FOUND;
    FOR i IN 0 .. jsonb_array_length(writes) - 1 LOOP
        w := writes->i;
        IF i = 0 OR NOT w ? 'chained' THEN
            refusal := NULL;
            IF w ? 'receipt' THEN
                SELECT '{"duplicate": true}' INTO refusal FROM tarn.receipts WHERE scope = w->'receipt'->>'scope' AND key = w->'receipt'->>'key';
            END IF;
            refusal := coalesce(refusal, tarn.judge_1(ln, w, leased));
        END IF;
        IF refusal IS NOT NULL THEN
            outcome := refusal;
        ELSIF w->'changes' = '[]' THEN
            outcome := jsonb_build_object('jobs', tarn.insert_1(on_line, ln.owner, w, 0));
        ELSE
            ln.head := ln.head + 1;
            outcome := jsonb_build_object('seq', ln.head, 'follows', ln.commit_id, 'jobs', tarn.insert_1(on_line, ln.owner, w, ln.head));
            ln.commit_id := w->>'id';
            IF w ? 'raises_horizon' THEN ln.horizon := ln.head; END IF;
        END IF;
        results := results || outcome;
    END LOOP;

    IF ln.head > start THEN
        UPDATE tarn.lines SET head = ln.head, commit_id = ln.commit_id, horizon = ln.horizon WHERE id = on_line;
    END IF;
    INSERT INTO tarn.batches (node, line, epoch, outcomes, time) VALUES (from_node, on_line, batch_epoch, to_jsonb(results), now())
    ON CONFLICT (node, line) DO UPDATE SET epoch = excluded.epoch, outcomes = excluded.outcomes, time = excluded.time;
    RETURN to_jsonb(results);
END $$;
