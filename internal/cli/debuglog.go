package cli

import (
	"log/slog"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/debuglog"
)

// startDebugLog starts the debug log if LANEWARD_DEBUG asks for it, and records which
// command args name. A log that cannot be opened gives only a warning.
func (in *invocation) startDebugLog(app *cli.App, args []string) {
	if !debuglog.Wanted() {
		return
	}
	file, err := openDebugLog()
	if err != nil {
		in.warn("", "there is no debug log: "+err.Error())
		return
	}
	// The path holds only the names of commands, so no argument can reach the log.
	cmd, path, _ := findCommand(app.Commands, args)
	if !isHelper(cmd) {
		in.step("", "debug log: "+file)
	}
	slog.Debug("laneward started", "command", strings.Join(path, " "), "version", app.Version)
}

func openDebugLog() (file string, err error) {
	dirs, err := home.Find()
	if err != nil {
		return "", err
	}
	file = filepath.Join(dirs.State, "debug.log")
	return file, debuglog.Start(file)
}

// isHelper reports whether cmd is one that Laneward or a completion script starts. Those
// are the hidden commands, apart from the chat spellings such as /allow.
func isHelper(cmd *cli.Command) bool {
	return cmd != nil && cmd.Hidden && !strings.HasPrefix(cmd.Name, "/")
}
