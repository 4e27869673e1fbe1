-- +goose Up
-- The outline gains what a table of lanes needs to give a lane's age, and to compare it with its checkout.
DROP INDEX lanes_outlines;
ALTER TABLE lanes DROP COLUMN outline;
ALTER TABLE lanes ADD COLUMN outline TEXT AS (json_patch('{}', json_object(
    'id', id, 'status', status, 'checkout', record -> 'checkout', 'paused', record -> 'paused',
    'partial', record -> 'partial', 'published', record -> 'published',
    'created', record -> 'created', 'repository', record -> 'repository', 'dir', record -> 'dir', 'base', record -> 'base',
    'spec', json_object('owned_paths', record -> '$.spec.owned_paths', 'read_only', record -> '$.spec.read_only'),
    'verdict', json(iif(record -> 'verdict' IS NULL, NULL, json_object(
        'tree', record -> '$.verdict.tree', 'changed', record -> '$.verdict.changed', 'renamed', record -> '$.verdict.renamed',
        'added', record -> '$.verdict.added', 'deleted', record -> '$.verdict.deleted',
        'checks', json(iif(record -> '$.verdict.checks' IS NULL, NULL, '[{}]')))))
))) VIRTUAL;
CREATE INDEX lanes_outlines ON lanes (seq, outline);
