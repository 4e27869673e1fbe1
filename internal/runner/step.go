package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/plain"
)

// A failure is a setup command or check that did not pass. It is the lane's
// fault, where any other error is ours or the engine's.
type failure struct {
	what   string // "exited with code 1"
	code   *int
	output string
}

func (f *failure) Error() string { return f.what }

// runQuietly runs one of the person's commands with its output going to the
// log, and returns a *failure if it does not pass.
func (s *session) runQuietly(ctx context.Context, b *box, title string, argv []string, limit time.Duration) error {
	log, end := s.logs.section(title, argv), new(tail)
	code, err := b.Run(ctx, sandbox.Command{Argv: argv, Env: b.env, Stdout: io.MultiWriter(log, end), Limit: limit})
	switch {
	case errors.Is(err, sandbox.ErrTimeout):
		return &failure{what: "timed out after " + limit.String() + s.memoryNote(b), output: end.String()}
	case errors.Is(err, sandbox.ErrVanished):
		return &failure{what: "ended its sandbox" + s.memoryNote(b), output: end.String()}
	case err != nil:
		return err
	case code != 0:
		return &failure{what: fmt.Sprintf("exited with code %d%s", code, s.memoryNote(b)), code: &code, output: end.String()}
	}
	s.warnOfMemory(b, title)
	return log.err
}

// runSetup runs the setup commands up to the first that fails.
func (s *session) runSetup(ctx context.Context, b *box) error {
	for _, argv := range s.plan.Setup {
		if err := s.runStep(ctx, b, "setup", argv); err != nil {
			return err
		}
	}
	return nil
}

// runStep is runQuietly for a command that has no name of its own.
func (s *session) runStep(ctx context.Context, b *box, title string, argv []string) error {
	err := s.runQuietly(ctx, b, title, argv, s.plan.timeout)
	if failed, ok := errors.AsType[*failure](err); ok {
		failed.what = plain.Command(argv) + " " + failed.what
	}
	return err
}

// setupReason turns a failure of setup into a reason; other errors pass through.
func setupReason(err error, when string) (*lane.Reason, error) {
	failed, ok := errors.AsType[*failure](err)
	if !ok {
		return nil, err
	}
	return &lane.Reason{Kind: lane.KindSetup, Detail: failed.what + when, Output: failed.output}, nil
}
