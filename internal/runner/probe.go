package runner

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
)

// probeLimit is how long a program of the image has to answer, once its container has started.
const probeLimit = time.Minute

// inBareSandbox runs work in a container of the lane's image, with no worktree and no gate.
func (r *Runner) inBareSandbox(ctx context.Context, l *lane.Lane, p *plan, work func(*sandbox.Sandbox) error) error {
	dir := filepath.Join(r.dirs.Data, "probes", rand.Text())
	if err := os.MkdirAll(r.dirs.Data, 0o755); err != nil {
		return err
	}
	box, err := r.startSandbox(ctx, l.ID, p, sandbox.Spec{Dir: dir, Home: filepath.Join(dir, "home")})
	if err != nil {
		return err
	}
	return errors.Join(work(box), box.Close())
}

// probe asks a program of the lane's image. If it does not exit 0, the error
// is a *failure that quotes its stderr.
func (r *Runner) probe(ctx context.Context, l *lane.Lane, p *plan, argv []string) ([]byte, error) {
	var (
		out    bytes.Buffer
		stderr tail
	)
	err := r.inBareSandbox(ctx, l, p, func(box *sandbox.Sandbox) error {
		code, err := box.Run(ctx, sandbox.Command{Argv: argv, Env: p.env, Stdout: &capped{w: &out, left: 1 << 20}, Stderr: &stderr, Limit: probeLimit})
		if errors.Is(err, sandbox.ErrTimeout) {
			return &failure{what: fmt.Sprintf("%s gave no answer within %s: %s", argv[0], probeLimit, &stderr)}
		}
		if err == nil && code != 0 {
			err = &failure{what: fmt.Sprintf("%s exited with code %d: %s", argv[0], code, &stderr), code: &code}
		}
		return err
	})
	return out.Bytes(), err
}
