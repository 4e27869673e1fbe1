-- +goose Up
-- A lane keeps the checks and setup that it had, so that they cannot go unnoticed.
-- One that has been judged had those of its verdict.
UPDATE lanes SET record = json_set(record, '$.declared', json_object(
    'checks', record -> '$.verdict.terms.checks',
    'setup', json(iif(record -> '$.verdict.terms.database.migrate' IS NULL, record -> '$.verdict.terms.setup',
        json_insert(coalesce(record -> '$.verdict.terms.setup', '[]'), '$[#]', record -> '$.verdict.terms.database.migrate')))
)) WHERE record -> '$.verdict.terms' IS NOT NULL;

-- The outline gains the verdict's checks, so that a table of lanes can say when there were none.
DROP INDEX lanes_outlines;
ALTER TABLE lanes DROP COLUMN outline;
ALTER TABLE lanes ADD COLUMN outline TEXT AS (json_patch('{}', json_object(
    'id', id, 'status', status, 'checkout', record -> 'checkout', 'paused', record -> 'paused',
    'partial', record -> 'partial', 'published', record -> 'published',
    'spec', json_object('owned_paths', record -> '$.spec.owned_paths', 'read_only', record -> '$.spec.read_only'),
    'verdict', json(iif(record -> 'verdict' IS NULL, NULL, json_object(
        'tree', record -> '$.verdict.tree', 'changed', record -> '$.verdict.changed',
        'added', record -> '$.verdict.added', 'deleted', record -> '$.verdict.deleted',
        'checks', json(iif(record -> '$.verdict.checks' IS NULL, NULL, '[{}]')))))
))) VIRTUAL;
CREATE INDEX lanes_outlines ON lanes (seq, outline);

-- A request to stop is a file beside the lane's lock, which also exists before the lane has a record.
ALTER TABLE lanes DROP COLUMN stop_requested;
