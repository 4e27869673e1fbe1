package engine

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// ManagerDir is the runtime directory of the account's systemd user manager,
// which its units know as %t, or "" if it has no manager.
func (e *Engine) ManagerDir() string {
	if dir := e.sessionDir(); dir != "" && exists(filepath.Join(dir, "systemd/private")) {
		return dir
	}
	return ""
}

// Systemctl runs systemctl against the account's user manager.
func (e *Engine) Systemctl(ctx context.Context, args ...string) (string, error) {
	out, err := e.output(ctx, "", "systemctl", append([]string{"--user"}, args...)...)
	return strings.TrimSpace(out), err
}

// UnitEnvironment returns the variables that make podman in a systemd unit use the
// same settings and storage as Command, whatever the user manager's environment is.
func (e *Engine) UnitEnvironment() []string {
	env := slices.DeleteFunc(e.environment(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasSuffix(strings.ToUpper(name), "_PROXY") // they can hold passwords, and a unit pulls nothing
	})
	return append(env, "XDG_CONFIG_HOME="+e.ConfigHome(),
		"XDG_DATA_HOME="+cmp.Or(e.getenv("XDG_DATA_HOME"), filepath.Join(e.Home, ".local/share")))
}
