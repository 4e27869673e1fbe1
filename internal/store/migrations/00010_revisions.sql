-- +goose Up
-- One row for each correction of the person's. record is a lane.Revision as JSON. Unlike the
-- other tables of a lane, this one is also written by a process that does not have its lock.
CREATE TABLE revisions (
    seq    INTEGER PRIMARY KEY,
    lane   TEXT NOT NULL,
    record TEXT NOT NULL
) STRICT;
CREATE INDEX revisions_by_lane ON revisions (lane);

-- +goose StatementBegin
CREATE TRIGGER lane_revised AFTER INSERT ON revisions BEGIN
    INSERT INTO lane_events (lane, status, moved) SELECT id, status, 0 FROM lanes WHERE id = new.lane;
END;
CREATE TRIGGER lane_revisions_removed AFTER DELETE ON lanes BEGIN
    DELETE FROM revisions WHERE lane = old.id;
END;
-- +goose StatementEnd

-- A lane's base can now move, so each verdict names its own.
UPDATE verdicts SET record = json_set(record, '$.base', (SELECT lanes.record ->> 'base' FROM lanes WHERE id = verdicts.lane));
UPDATE lanes SET record = json_set(record, '$.verdict.base', record ->> 'base') WHERE record -> 'verdict' IS NOT NULL;
