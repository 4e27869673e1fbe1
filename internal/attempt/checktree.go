package attempt

import (
	"context"

	"github.com/laneward/laneward/internal/judge"
)

// CheckTree runs the install steps, setup and the checks on any tree that the lane's host git
// has. It gives the lane no verdict. title heads the run's output in the lane's log.
func (s *Session) CheckTree(ctx context.Context, tree, title string) (*judge.CheckRun, error) {
	s.logs.Heading(title)
	return s.newJudge().Checks(ctx, tree)
}
