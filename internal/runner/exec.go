package runner

import (
	"cmp"
	"context"
	"errors"

	"github.com/laneward/laneward/internal/sandbox"
)

// ExitTimeout is the exit code of a command that Exec had to stop, as timeout(1) gives it.
const ExitTimeout = 124

// Exec runs a command in a lane's sandbox and returns its exit code. It gives no verdict.
func (r *Runner) Exec(ctx context.Context, id string, argv []string, streams Streams) (code int, err error) {
	h, err := r.hold(ctx, id)
	if err != nil {
		return 0, err
	}
	defer h.release()
	ctx, done := h.heedStop(ctx)
	defer done()
	streams = streams.until(ctx)
	p, err := h.resume(ctx, Request{})
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	err = h.open(ctx, p, func(ctx context.Context, s *session) error {
		_, err := s.inWorktree(ctx, false, func(b *box) (err error) {
			command := streams.command(argv, b.env)
			if attended := streams.Terminal != nil && streams.Terminal.Stdin; !attended {
				command.Limit = p.timeout
			}
			code, err = b.Run(ctx, command)
			s.warnOfMemory(b, "the command")
			if errors.Is(err, sandbox.ErrTimeout) {
				s.warn("stopped the command after %s, the lane's time limit", p.timeout)
				code, err = ExitTimeout, nil
			}
			return err
		})
		for _, b := range s.blocked() {
			s.warn("blocked %s: %s", b.Host, b.Fix)
		}
		return errors.Join(err, s.save())
	})
	return code, err
}
