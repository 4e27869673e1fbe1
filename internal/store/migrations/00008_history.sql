-- +goose Up
-- A lane's record says where it stands now. These tables keep how it got there,
-- until the lane is removed. Version 7 is in migrate.go.

-- One row for each attempt that has begun. result is a lane.AgentResult as JSON.
CREATE TABLE attempts (
    lane   TEXT NOT NULL,
    number INTEGER NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (lane, number)
) STRICT;

-- One row for each verdict. record is a lane.Verdict as JSON. attempt is 0 for
-- a verdict on a lane in which no agent has run.
CREATE TABLE verdicts (
    seq     INTEGER PRIMARY KEY,
    lane    TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    record  TEXT NOT NULL
) STRICT;
CREATE INDEX verdicts_by_attempt ON verdicts (lane, attempt);

-- One row for each answer of the person's, numbered from 0. record is a lane.Decision as JSON.
CREATE TABLE messages (
    lane   TEXT NOT NULL,
    number INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (lane, number)
) STRICT;

-- +goose StatementBegin
CREATE TRIGGER lane_history_removed AFTER DELETE ON lanes BEGIN
    DELETE FROM attempts WHERE lane = old.id;
    DELETE FROM verdicts WHERE lane = old.id;
    DELETE FROM messages WHERE lane = old.id;
END;
-- +goose StatementEnd

-- A record knew only its latest attempt and verdict, and held the answers itself.
INSERT INTO attempts (lane, number, result)
SELECT id, record ->> 'begun', coalesce(record -> 'conduct', '{}') FROM lanes WHERE record ->> 'begun' > 0;

INSERT INTO verdicts (lane, attempt, record)
SELECT id, coalesce(record ->> 'begun', 0), record -> 'verdict' FROM lanes WHERE record -> 'verdict' IS NOT NULL ORDER BY seq;

INSERT INTO messages (lane, number, record)
SELECT lanes.id, answer.key, answer.value FROM lanes, json_each(lanes.record, '$.decisions') AS answer;

UPDATE lanes SET record = json_remove(record, '$.decisions') WHERE record -> 'decisions' IS NOT NULL;
