-- +goose Up
-- The outline gains a lane's tokens, whether it is at its budget, and its wait for the API.
DROP INDEX lanes_outlines;
ALTER TABLE lanes DROP COLUMN outline;
ALTER TABLE lanes ADD COLUMN outline TEXT AS (json_patch('{}', json_object(
    'id', id, 'status', status, 'checkout', record -> 'checkout', 'paused', record -> 'paused',
    'partial', record -> 'partial', 'published', record -> 'published',
    'created', record -> 'created', 'repository', record -> 'repository', 'dir', record -> 'dir', 'base', record -> 'base',
    'usage', record -> 'usage', 'wait', record -> 'wait',
    'conduct', json(iif(record ->> '$.conduct.over_budget', '{"over_budget":true}', NULL)),
    'spec', json_object('owned_paths', record -> '$.spec.owned_paths', 'read_only', record -> '$.spec.read_only'),
    'verdict', json(iif(record -> 'verdict' IS NULL, NULL, json_object(
        'tree', record -> '$.verdict.tree', 'changed', record -> '$.verdict.changed', 'renamed', record -> '$.verdict.renamed',
        'added', record -> '$.verdict.added', 'deleted', record -> '$.verdict.deleted',
        'checks', json(iif(record -> '$.verdict.checks' IS NULL, NULL, '[{}]')))))
))) VIRTUAL;
CREATE INDEX lanes_outlines ON lanes (seq, outline);

-- The board sets apart the lanes whose quota is used up. quota_until is when that wait ends, in Unix time, or 0.
DROP INDEX lanes_roster;
ALTER TABLE lanes ADD COLUMN quota_until REAL AS (iif(
    record ->> '$.wait.cause' = 'quota' AND record ->> 'paused' IS NOT TRUE, unixepoch(record ->> '$.wait.until', 'subsec'), 0)) VIRTUAL;
CREATE INDEX lanes_roster ON lanes (since, seq, id, status, checkout, troubled, dismissed, quota_until);
