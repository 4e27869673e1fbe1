// Package runner holds the operations on lanes: creating one, running an
// attempt from start to verdict, and what the person does with the result.
// It needs no daemon; processes coordinate through the store and file locks.
package runner

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree"
)

// Progress is how an operation keeps the person informed.
type Progress struct {
	Step, Warn func(laneID, message string)
	// Output takes what long steps print, such as an image build.
	Output io.Writer
}

// Streams connect a command in a sandbox to its caller.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Terminal is set if Stdout is one.
	Terminal *sandbox.Terminal
	Signals  <-chan os.Signal
	// Started, if set, is called when Signals begin to reach the command.
	Started func()
}

// command connects a command that is about to start.
func (s Streams) command(argv, env []string) sandbox.Command {
	if s.Started != nil {
		s.Started()
	}
	return sandbox.Command{Argv: argv, Env: env, Terminal: s.Terminal, Signals: s.Signals, Stdin: s.Stdin, Stdout: s.Stdout, Stderr: s.Stderr}
}

// Runner operates on one person's lanes.
type Runner struct {
	// Version is Laneward's, for verdicts to record.
	Version string

	dirs     home.Dirs
	store    *store.Store
	progress Progress
	// engine is found when first needed, since ls and the like work without one.
	engine func() (*engine.Engine, error)
}

// Open opens the person's state, creating it if there is none. If the current
// directory is in a repository that has moved, its lanes follow it.
func Open(ctx context.Context, dirs home.Dirs, progress Progress) (*Runner, error) {
	if err := os.MkdirAll(dirs.Locks(), 0o700); err != nil {
		return nil, err
	}
	UndoApplies(ctx, dirs, progress)
	s, err := openStore(ctx, dirs)
	if err != nil {
		return nil, err
	}
	r := &Runner{dirs: dirs, store: s, progress: progress, engine: sync.OnceValues(engine.Find)}
	if here, err := os.Getwd(); err == nil {
		r.findMoved(ctx, here)
	}
	return r, nil
}

// Close releases the state.
func (r *Runner) Close() error { return r.store.Close() }

// Dirs are the directories that r works in.
func (r *Runner) Dirs() home.Dirs { return r.dirs }

// Settings says where the settings for a checkout come from.
func (r *Runner) Settings(checkout string) config.Source {
	return config.Source{Repo: checkout, UserFile: r.dirs.ConfigFile(), TrustDir: r.dirs.Trust()}
}

func (r *Runner) worktree(l *lane.Lane) *worktree.Worktree {
	return &worktree.Worktree{
		Repo:    &worktree.Repo{Root: l.Checkout, CommonDir: l.Repository},
		Dir:     l.Dir,
		Branch:  l.Branch(),
		Base:    l.Base,
		Stacked: l.Origin != "",
		Cache:   filepath.Join(r.dirs.Cache(l.Repository), "git"),
	}
}

func (r *Runner) images(e *engine.Engine, id string) *image.Builder {
	return &image.Builder{Engine: e, Output: r.progress.Output, Step: say(r.progress.Step, id)}
}

func say(to func(laneID, message string), id string) func(format string, args ...any) {
	return func(format string, args ...any) { to(id, fmt.Sprintf(format, args...)) }
}
