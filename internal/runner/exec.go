package runner

import (
	"cmp"
	"context"

	"github.com/laneward/laneward/internal/container"
)

// Exec runs a command in a lane's sandbox and returns its exit code. It gives no verdict.
func (r *Runner) Exec(ctx context.Context, id string, argv []string, streams container.Streams) (int, error) {
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return 0, err
	}
	defer locked.Unlock()
	ctx, done := locked.UntilStopped(ctx)
	defer done()

	p, err := r.resume(ctx, locked, Request{})
	if err != nil {
		return 0, cmp.Or(context.Cause(ctx), err)
	}
	session, err := r.Supervisor.Open(ctx, locked, p)
	if err != nil {
		return 0, err
	}
	code, err := session.Exec(ctx, argv, streams.Until(ctx))
	return code, session.Close(ctx, err)
}
