package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// ReadFile reads a file as the account. If root read it, the account could put a
// link there to a file that only root may read.
func (e *Engine) ReadFile(ctx context.Context, path string) (string, error) {
	return e.output(ctx, "", "cat", "--", path)
}

// WriteFile writes a file and makes its directory as the account, for the same reason as ReadFile.
func (e *Engine) WriteFile(ctx context.Context, path, text string) error {
	ctx = context.WithoutCancel(ctx) // or half a file could be left
	if _, err := e.output(ctx, "", "mkdir", "-p", "--", filepath.Dir(path)); err != nil {
		return err
	}
	_, err := e.output(ctx, text, "tee", "--", path)
	return err
}

// output runs a short program as the account, and returns its stdout.
func (e *Engine) output(ctx context.Context, stdin, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := e.command(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(stdin), &stdout, &stderr
	err := e.Supervise(ctx, cmd)
	if err != nil && !errors.Is(err, ErrStuck) {
		err = cmp.Or(context.Cause(ctx), fmt.Errorf("%s: %s", program, strings.TrimPrefix(lastLine(stderr.String(), err), program+": ")))
	}
	return stdout.String(), err
}
