-- +goose Up
-- No table changes. From this version on, a lane's record and its verdicts may hold
-- install steps, and a worktree may lie over installed layers. A program that reads
-- only version 8 would drop those when it saved the lane, and judge or bundle the lane
-- without them. The new number makes it refuse the database.
SELECT 1;
