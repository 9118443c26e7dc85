-- Replicas that start together take turns here, and all but the first find the work done.
SELECT pg_advisory_xact_lock(hashtext('planloom'));

DO $migration$ BEGIN
IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = 'planloom' AND tablename = 'format') THEN
    -- A role that was given the schema may lack the right to create one.
    IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'planloom') THEN
        CREATE SCHEMA planloom;
    END IF;

    -- A host's text is kept as bytes or as JSON, since it may hold a NUL and `text` may not.
    CREATE TABLE planloom.plans (
        id uuid PRIMARY KEY,
        scope bytea NOT NULL,
        key bytea,
        needs bytea[] NOT NULL,
        -- The row as it was created. The columns below it are what changes.
        created text NOT NULL,
        version bigint NOT NULL,
        standing text NOT NULL,
        state text NOT NULL,
        due_ms bigint,
        epoch bigint NOT NULL,
        holder text,
        expires_at timestamptz,
        cancel_requested boolean NOT NULL DEFAULT false,
        UNIQUE (scope, key)
    ) WITH (fillfactor = 70);
    CREATE INDEX ON planloom.plans (scope, id);
    CREATE INDEX ON planloom.plans (state, id);
    CREATE INDEX ON planloom.plans (right(id::text, 4));
    CREATE INDEX ON planloom.plans (id) WHERE due_ms IS NOT NULL;

    -- A row for each append. `version` is the number of its last event.
    CREATE TABLE planloom.log (
        plan uuid NOT NULL,
        version bigint NOT NULL,
        command uuid NOT NULL,
        at_ns bigint NOT NULL,
        events text NOT NULL,
        PRIMARY KEY (plan, version)
    );

    CREATE FUNCTION planloom.wake_workers() RETURNS trigger LANGUAGE plpgsql
        AS $$ BEGIN NOTIFY planloom; RETURN NULL; END $$;
    CREATE TRIGGER wake_workers AFTER INSERT OR UPDATE ON planloom.plans FOR EACH ROW
        WHEN (NEW.due_ms IS NOT NULL AND NEW.holder IS NULL) EXECUTE FUNCTION planloom.wake_workers();

    CREATE TABLE planloom.format AS SELECT 1 AS version;
END IF;

-- Format 2 adds the inbox, and an index of the plans that are due later.
IF (SELECT version FROM planloom.format) = 1 THEN
    CREATE TABLE planloom.inbox (
        number bigint GENERATED ALWAYS AS IDENTITY,
        plan uuid NOT NULL,
        id uuid NOT NULL,
        request text NOT NULL,
        PRIMARY KEY (plan, id)
    );
    ALTER TABLE planloom.plans ADD requests bigint NOT NULL DEFAULT 0;

    -- Format 1 kept a request to cancel as a flag.
    UPDATE planloom.plans SET requests = 1
        WHERE cancel_requested AND state NOT IN ('complete', 'applied', 'cancelled');
    INSERT INTO planloom.inbox (plan, id, request)
        SELECT id, gen_random_uuid(), '"cancel"' FROM planloom.plans WHERE requests > 0;
    ALTER TABLE planloom.plans DROP cancel_requested;

    DROP INDEX planloom.plans_id_idx;
    CREATE INDEX plans_to_drive ON planloom.plans (id) WHERE due_ms IS NOT NULL OR requests > 0;
    CREATE INDEX plans_by_due ON planloom.plans (due_ms) WHERE due_ms IS NOT NULL;
    CREATE INDEX plans_with_requests ON planloom.plans (requests) WHERE requests > 0;

    DROP TRIGGER wake_workers ON planloom.plans;
    CREATE TRIGGER wake_workers AFTER INSERT OR UPDATE ON planloom.plans FOR EACH ROW
        WHEN ((NEW.due_ms IS NOT NULL OR NEW.requests > 0) AND NEW.holder IS NULL)
        EXECUTE FUNCTION planloom.wake_workers();

    UPDATE planloom.format SET version = 2;
END IF;
END $migration$;
