package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// ReadFile has the account read a file, so that a link in its home gains it nothing of root.
func (e *Engine) ReadFile(ctx context.Context, path string) (string, error) {
	return e.output(ctx, "", "cat", "--", path)
}

// WriteFile has the account write a file and make its directory, for the same reason.
func (e *Engine) WriteFile(ctx context.Context, path, text string) error {
	ctx = context.WithoutCancel(ctx) // not half a file
	_, err := e.output(ctx, "", "mkdir", "-p", "--", filepath.Dir(path))
	if err == nil {
		_, err = e.output(ctx, text, "tee", "--", path)
	}
	return err
}

// output runs a short program as the account.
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
