-- A function's name ends in its version. A change adds a new one beside it, so that
-- nodes of two releases can run together. Their plans are kept for the session, so
-- they forbid the table scans that look cheap while a table is still small.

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

-- Returns the first check of write w that fails, or null. The caller holds the line.
CREATE FUNCTION tarn.judge_1(on_line bigint, w jsonb, head_seq bigint, head_id text, leased boolean) RETURNS jsonb
LANGUAGE plpgsql AS $$
DECLARE
    base      bigint := w->>'base';
    own_epoch bigint;
    c         jsonb;
    broken    boolean;
BEGIN
    IF base > 0 AND (base, w->>'base_id') <> (head_seq, head_id) THEN
        PERFORM FROM tarn.commits WHERE line = on_line AND seq = base AND id = w->>'base_id';
        IF NOT FOUND THEN RETURN '{"failed": "history"}'; END IF;
    END IF;
    IF w ? 'lease' THEN
        SELECT epoch INTO own_epoch FROM tarn.leases WHERE id = w->>'lease' AND expires > clock_timestamp() LIMIT 1;
        IF NOT FOUND THEN RETURN '{"failed": "lease"}'; END IF;
    END IF;
    IF leased THEN
        FOR i IN 0 .. jsonb_array_length(w->'changes') - 1 LOOP
            c := w->'changes'->i;
            PERFORM FROM tarn.leases WHERE line = on_line AND parent = c->>'parent' AND name = c->>'name'
                AND exclusive AND expires > clock_timestamp() AND (own_epoch IS NULL OR epoch < own_epoch) LIMIT 1;
            IF FOUND THEN RETURN jsonb_build_object('failed', 'change', 'index', i); END IF;
        END LOOP;
    END IF;
    FOR i IN 0 .. jsonb_array_length(w->'checks') - 1 LOOP
        c := w->'checks'->i;
        CASE c->>'kind'
        WHEN 'unchanged' THEN
            SELECT seq > base INTO broken FROM tarn.keys WHERE line = on_line AND parent = c->>'parent' AND name = c->>'name';
        WHEN 'alive' THEN
            SELECT seq > base AND (dead OR id <> c->>'id') INTO broken
            FROM tarn.keys WHERE line = on_line AND parent = c->>'parent' AND name = c->>'name';
        WHEN 'empty' THEN
            SELECT true INTO broken FROM tarn.keys WHERE line = on_line AND parent = c->>'parent' AND NOT dead
            ORDER BY kind, name LIMIT 1; -- The order picks the index that has no dead keys.
        WHEN 'no-new-job' THEN
            -- The job may come from another line, so this line's lock does not cover it.
            PERFORM pg_advisory_xact_lock(1952543342, hashtext(c->>'id'));
            SELECT true INTO broken FROM tarn.jobs WHERE subject = c->>'id' AND id + 0 > (c->>'job')::bigint LIMIT 1; -- "+ 0" rules out a walk by id.
        END CASE;
        IF broken THEN RETURN jsonb_build_object('failed', 'check', 'index', i); END IF;
    END LOOP;
    RETURN NULL;
END $$;

-- Inserts the rows of write w as commit new_seq, which is 0 if it changes no entry.
-- Returns the ids of its jobs.
CREATE FUNCTION tarn.insert_1(on_line bigint, w jsonb, new_seq bigint) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    c       jsonb;
    job_id  bigint;
    job_ids jsonb := '[]';
BEGIN
    IF new_seq > 0 THEN
        INSERT INTO tarn.commits (line, seq, id, author, time, message)
        VALUES (on_line, new_seq, w->>'id', w->>'author', (w->>'time')::timestamptz, w->>'message');
    END IF;
    FOR i IN 0 .. jsonb_array_length(w->'changes') - 1 LOOP
        c := w->'changes'->i;
        INSERT INTO tarn.entries (line, parent, name, seq, kind, id, creator, body)
        VALUES (on_line, c->>'parent', c->>'name', new_seq, c->>'kind', c->>'id', c->>'creator', (c->>'body')::json);
        INSERT INTO tarn.keys (line, parent, name, seq, dead, kind, id)
        VALUES (on_line, c->>'parent', c->>'name', new_seq, NOT c ? 'body', c->>'kind', c->>'id')
        ON CONFLICT (line, parent, name) DO UPDATE SET seq = excluded.seq, dead = excluded.dead, kind = excluded.kind, id = excluded.id;
        IF c ? 'claims' THEN
            DELETE FROM tarn.claims WHERE line = on_line AND parent = c->>'parent' AND name = c->>'name';
            INSERT INTO tarn.claims (line, parent, name, dir)
            SELECT DISTINCT on_line, c->>'parent', c->>'name', jsonb_array_elements_text(c->'claims');
        END IF;
    END LOOP;
    IF w ? 'receipt' THEN
        -- If another line is taking the key just now, this fails, and the rerun finds it taken.
        c := w->'receipt';
        INSERT INTO tarn.receipts (scope, key, fingerprint, result, seq, time)
        VALUES (c->>'scope', c->>'key', c->>'fingerprint', (c->>'result')::json, new_seq, (c->>'time')::timestamptz);
    END IF;
    FOR i IN 0 .. jsonb_array_length(w->'jobs') - 1 LOOP
        c := w->'jobs'->i;
        PERFORM pg_advisory_xact_lock(1952543342, hashtext(c->>'subject'));
        INSERT INTO tarn.jobs (subject, body) VALUES (c->>'subject', (c->>'body')::json) RETURNING id INTO job_id;
        job_ids := job_ids || to_jsonb(job_id);
    END LOOP;
    IF w ? 'lease' THEN
        DELETE FROM tarn.leases WHERE id = w->>'lease';
    END IF;
    RETURN job_ids;
END $$;

-- Judges and stores a batch of writes, and returns their outcomes; or null, if there is no such line.
-- It needs READ COMMITTED, under which each statement here sees what was committed before it began.
CREATE FUNCTION tarn.append_1(on_line bigint, from_node text, batch_epoch bigint, resent boolean, writes jsonb) RETURNS jsonb
LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
DECLARE
    head_seq bigint;
    head_id  text;
    start    bigint;
    earlier  tarn.batches;
    leased   boolean;
    w        jsonb;
    outcome  jsonb;
    results  jsonb[] := '{}';
BEGIN
    -- The lock is a statement of its own. One that also checked would judge by a
    -- snapshot from before it waited, and miss what the last holder committed.
    SELECT head, commit_id INTO head_seq, head_id FROM tarn.lines WHERE id = on_line FOR UPDATE;
    IF NOT FOUND THEN RETURN NULL; END IF;
    start := head_seq;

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

    PERFORM FROM tarn.leases WHERE line = on_line LIMIT 1;
    leased := FOUND;
    FOR i IN 0 .. jsonb_array_length(writes) - 1 LOOP
        w := writes->i;
        outcome := NULL;
        IF w ? 'receipt' THEN
            SELECT '{"duplicate": true}' INTO outcome FROM tarn.receipts WHERE scope = w->'receipt'->>'scope' AND key = w->'receipt'->>'key';
        END IF;
        outcome := coalesce(outcome, tarn.judge_1(on_line, w, head_seq, head_id, leased));
        IF outcome IS NULL AND w->'changes' = '[]' THEN
            outcome := jsonb_build_object('jobs', tarn.insert_1(on_line, w, 0));
        ELSIF outcome IS NULL THEN
            head_seq := head_seq + 1;
            outcome := jsonb_build_object('seq', head_seq, 'follows', head_id, 'jobs', tarn.insert_1(on_line, w, head_seq));
            head_id := w->>'id';
        END IF;
        results := results || outcome;
    END LOOP;

    IF head_seq > start THEN
        UPDATE tarn.lines SET head = head_seq, commit_id = head_id WHERE id = on_line;
    END IF;
    INSERT INTO tarn.batches (node, line, epoch, outcomes, time) VALUES (from_node, on_line, batch_epoch, to_jsonb(results), now())
    ON CONFLICT (node, line) DO UPDATE SET epoch = excluded.epoch, outcomes = excluded.outcomes, time = excluded.time;
    RETURN to_jsonb(results);
END $$;
