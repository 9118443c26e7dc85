//! The parts that several statements share, and the statements on a plan's inbox.
//!
//! Each of those locks the plan's row before it touches the inbox, so no two of them can deadlock.

pub(super) const ROW: &str =
    "created, needs, version, standing, epoch, holder, expires_at, requests";
/// With the plan as `$1` and the lease's epoch as `$2`.
pub(super) const IS_LEASED: &str = "id = $1 AND epoch = $2 AND holder IS NOT NULL";
pub(super) const IS_FREE: &str = "(holder IS NULL OR expires_at <= clock_timestamp())";

/// Sets a lease, given SQL for its owner and its seconds. A repeat by the same owner gives the same lease.
pub(super) fn claim_for(owner: &str, seconds: &str) -> String {
    format!(
        "epoch = epoch + (holder IS DISTINCT FROM {owner})::int, holder = {owner},
        expires_at = clock_timestamp() + make_interval(secs => {seconds})"
    )
}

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
