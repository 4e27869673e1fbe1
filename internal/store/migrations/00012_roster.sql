-- +goose Up
-- What the board sorts and groups lanes by. The index holds the values, so that reads no record.
-- since is when the lane entered its present phase, in UTC. Without its Z, it sorts as text.
ALTER TABLE lanes ADD COLUMN since TEXT AS (rtrim(record ->> '$.timeline[#-1].began', 'Z')) VIRTUAL;
ALTER TABLE lanes ADD COLUMN checkout TEXT AS (coalesce(record ->> 'checkout', '')) VIRTUAL;
ALTER TABLE lanes ADD COLUMN troubled INTEGER AS (record ->> 'trouble' IS NOT NULL) VIRTUAL;
ALTER TABLE lanes ADD COLUMN dismissed INTEGER AS (record ->> 'dismissed' IS TRUE) VIRTUAL;
CREATE INDEX lanes_roster ON lanes (since, seq, id, status, checkout, troubled, dismissed);
