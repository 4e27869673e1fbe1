// Package debuglog writes the log that LANEWARD_DEBUG=1 asks for. Call Start once, early
// in main, if Wanted says so. Other packages add to the log with slog.Debug.
//
// People attach this log to bug reports, and nothing here removes secrets from it. So
// log only ids, states, counts and durations. Never log a command's arguments or output,
// a variable's value, a brief, or the text of an error, which may quote any of those.
package debuglog

import (
	"context"
	"log"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"strings"
)

// Variable is the environment variable that turns the log on.
const Variable = "LANEWARD_DEBUG"

// modulePrefix starts the name of every function of Laneward's packages.
const modulePrefix = "github.com/laneward/laneward/"

// Wanted reports whether the environment turns the log on.
func Wanted() bool {
	on, _ := strconv.ParseBool(strings.TrimSpace(os.Getenv(Variable))) // any other value means off
	return on
}

// Start makes Laneward's calls to slog append to the file at path. It creates the file
// and its directory if they are missing. After an error, nothing is logged.
func Start(path string) error {
	file, err := createFile(path, maxSize)
	if err != nil {
		return err
	}
	// Processes share the file, so each line says which one wrote it.
	toFile := slog.NewTextHandler(file, &slog.HandlerOptions{Level: slog.LevelDebug}).
		WithAttrs([]slog.Attr{slog.Int("pid", os.Getpid())})

	// SetDefault also points the log package at the new handler, so that is undone.
	writer, flags := log.Writer(), log.Flags()
	slog.SetDefault(slog.New(router{ours: toFile, others: slog.Default().Handler()}))
	log.SetOutput(writer)
	log.SetFlags(flags)
	return nil
}

// A router sends the records that Laneward's own code makes to one handler, and those of
// libraries to another. A library might log a URL or a header that holds a secret.
type router struct{ ours, others slog.Handler }

// Enabled is always true, because the caller is known only once there is a record.
func (router) Enabled(context.Context, slog.Level) bool { return true }

func (r router) Handle(ctx context.Context, record slog.Record) error {
	caller, _ := runtime.CallersFrames([]uintptr{record.PC}).Next()
	switch {
	case strings.HasPrefix(caller.Function, modulePrefix):
		return r.ours.Handle(ctx, record)
	case r.others.Enabled(ctx, record.Level):
		return r.others.Handle(ctx, record)
	}
	return nil
}

func (r router) WithAttrs(attrs []slog.Attr) slog.Handler {
	return router{ours: r.ours.WithAttrs(attrs), others: r.others.WithAttrs(attrs)}
}

func (r router) WithGroup(name string) slog.Handler {
	return router{ours: r.ours.WithGroup(name), others: r.others.WithGroup(name)}
}
