package git

import (
	"bufio"
	"context"
	"io"
	"os/exec"
)

// A Batch is a git that keeps running, and answers one question after another.
type Batch struct {
	Stdin  io.WriteCloser
	Stdout *bufio.Reader

	cmd *exec.Cmd
}

// Start starts a command that reads its questions from standard input. Close it after use.
func (g Client) Start(ctx context.Context, args ...string) (*Batch, error) {
	cmd := g.Command(ctx, args...)
	questions, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Batch{Stdin: questions, Stdout: bufio.NewReader(answers), cmd: cmd}, nil
}

// Close waits for git to end. Any failure has shown as a missing answer.
func (b *Batch) Close() {
	b.Stdin.Close()
	_, _ = io.Copy(io.Discard, b.Stdout)
	_ = b.cmd.Wait()
}
