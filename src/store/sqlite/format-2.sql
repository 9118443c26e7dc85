-- From format 1 to format 2: the inbox, and an index of the plans that are due later.
CREATE TABLE inbox (
    number INTEGER PRIMARY KEY,
    plan INTEGER NOT NULL,
    id BLOB NOT NULL,
    request TEXT NOT NULL
) STRICT;
CREATE UNIQUE INDEX inbox_by_plan ON inbox (plan, id);

ALTER TABLE plans ADD COLUMN wake_ms INTEGER;
CREATE INDEX plans_by_wake ON plans (wake_ms) WHERE wake_ms IS NOT NULL;

-- Format 1 kept a request to cancel as a flag in the row.
INSERT INTO inbox (plan, id, request)
    SELECT number, randomblob(16), '"cancel"' FROM plans
    WHERE row ->> 'cancel_requested' AND state NOT IN ('complete', 'applied', 'cancelled');
UPDATE plans SET is_due = 1, row = json_set(row, '$.requests', 1) WHERE number IN (SELECT plan FROM inbox);
