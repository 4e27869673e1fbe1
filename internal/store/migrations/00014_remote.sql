-- +goose Up
-- The outline gains whether a lane is remote. An earlier release, which would forget a lane's Job, refuses this format.
DROP INDEX lanes_outlines;
ALTER TABLE lanes DROP COLUMN outline;
ALTER TABLE lanes ADD COLUMN outline TEXT AS (json_patch('{}', json_object(
    'id', id, 'status', status, 'checkout', record -> 'checkout', 'paused', record -> 'paused',
    'partial', record -> 'partial', 'published', record -> 'published',
    'created', record -> 'created', 'repository', record -> 'repository', 'dir', record -> 'dir', 'base', record -> 'base',
    'usage', record -> 'usage', 'wait', record -> 'wait',
    'conduct', json(iif(record ->> '$.conduct.over_budget', '{"over_budget":true}', NULL)),
    'spec', json_object('owned_paths', record -> '$.spec.owned_paths', 'read_only', record -> '$.spec.read_only', 'remote', record -> '$.spec.remote'),
    'verdict', json(iif(record -> 'verdict' IS NULL, NULL, json_object(
        'tree', record -> '$.verdict.tree', 'changed', record -> '$.verdict.changed', 'renamed', record -> '$.verdict.renamed',
        'added', record -> '$.verdict.added', 'deleted', record -> '$.verdict.deleted',
        'checks', json(iif(record -> '$.verdict.checks' IS NULL, NULL, '[{}]')))))
))) VIRTUAL;
CREATE INDEX lanes_outlines ON lanes (seq, outline);
