package judge

import "context"

// Checks runs setup and the checks on a tree, and judges nothing else. Unlike Tree, it never runs them on another.
func (j *Judge) Checks(ctx context.Context, tree string) (*CheckRun, error) {
	return j.runChecks(ctx, tree, "")
}
