//! The statements that write a plan's log and its inbox.
//!
//! Each locks the plan's row before it touches the inbox, so no two of them can deadlock.

pub(super) const APPEND: &str = "
    WITH plan AS (
        UPDATE planloom.plans SET version = $4, standing = $5, state = $6, due_ms = $7,
            holder = CASE WHEN $8 THEN NULL ELSE holder END, needs = coalesce($12, needs)
        WHERE id = $1 AND epoch = $2 AND holder IS NOT NULL AND version = $3 RETURNING id, version
    ) INSERT INTO planloom.log SELECT id, version, $9, $10, $11 FROM plan RETURNING plan";

/// As [`APPEND`], with the requests to remove as `$13`. There may be no events.
pub(super) const APPEND_AND_HANDLE: &str = "
    WITH locked AS (
        SELECT id FROM planloom.plans
        WHERE id = $1 AND epoch = $2 AND holder IS NOT NULL AND version = $3 FOR UPDATE
    ), handled AS (
        DELETE FROM planloom.inbox USING locked WHERE plan = locked.id AND inbox.id = ANY($13) RETURNING 1
    ), logged AS (
        INSERT INTO planloom.log SELECT id, $4, $9, $10, $11 FROM locked WHERE $4::bigint > $3
    ) UPDATE planloom.plans SET version = $4, standing = $5, state = $6, due_ms = $7,
        holder = CASE WHEN $8 THEN NULL ELSE holder END, needs = coalesce($12, needs),
        requests = requests - (SELECT count(*) FROM handled)
    FROM locked WHERE plans.id = locked.id RETURNING plans.id";

pub(super) const SEND: &str = "
    WITH locked AS (SELECT id FROM planloom.plans WHERE id = $1 FOR UPDATE), sent AS (
        INSERT INTO planloom.inbox (plan, id, request) SELECT id, $2, $3 FROM locked
        ON CONFLICT DO NOTHING RETURNING 1
    ) UPDATE planloom.plans SET requests = requests + (SELECT count(*) FROM sent)
    FROM locked WHERE plans.id = locked.id RETURNING plans.id";

pub(super) const WITHDRAW: &str = "
    WITH locked AS (SELECT id FROM planloom.plans WHERE id = $1 FOR UPDATE), withdrawn AS (
        DELETE FROM planloom.inbox USING locked WHERE plan = locked.id AND inbox.id = $2 RETURNING 1
    ) UPDATE planloom.plans SET requests = requests - (SELECT count(*) FROM withdrawn)
    FROM locked WHERE plans.id = locked.id RETURNING plans.id";

/// A plan whose inbox is empty gives one row of nulls.
pub(super) const INBOX: &str = "
    SELECT inbox.id, request FROM planloom.plans LEFT JOIN planloom.inbox ON plan = plans.id
    WHERE plans.id = $1 ORDER BY number";
