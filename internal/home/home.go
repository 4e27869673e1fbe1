// Package home knows the paths of Laneward's files on the host. Call Find, and
// then the methods of the Dirs that it returns.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
)

// These directories are used when root starts Laneward. Podman then runs as an
// unprivileged account, which may be unable to enter root's home directory.
const (
	// System contains the other two.
	System = "/var/lib/laneward"
	// SystemLanes contains Dirs.Data. Podman's account can enter it, and only root can write to it.
	SystemLanes = System + "/lanes"
	// SystemAccount is the home directory of Podman's account.
	SystemAccount = System + "/engine"
)

// Dirs are the directories of one person's Laneward.
type Dirs struct {
	// State holds the database, locks, secrets and trust records. No container sees any of them.
	State string
	// Data holds lanes and caches, parts of which are mounted into containers.
	// It is the same directory as State, except for root.
	Data   string
	Logs   string
	Config string
	// SentSettings is set only in a remote lane's pod. It is the file that stands in for all settings there.
	SentSettings string
}

// Find works out the directories from HOME, the XDG variables, LANEWARD_HOME and
// LANEWARD_LOG_DIR. It creates nothing.
func Find() (Dirs, error) {
	state, err := xdgDir("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return Dirs{}, err
	}
	config, err := xdgDir("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return Dirs{}, err
	}
	state, err = dirFromEnv("LANEWARD_HOME", state)
	if err != nil {
		return Dirs{}, err
	}
	d := At(state)
	d.Config = config
	d.Logs, err = dirFromEnv("LANEWARD_LOG_DIR", d.Logs)
	return d, err
}

// At returns the directories for a given state directory, without reading the environment.
func At(state string) Dirs {
	d := Dirs{State: state, Data: state, Logs: filepath.Join(state, "logs"), Config: filepath.Join(state, "config")}
	if os.Geteuid() == 0 {
		d.Data = filepath.Join(SystemLanes, d.ID())
	}
	return d
}

// xdgDir returns Laneward's directory under the one that an XDG variable names. If
// that is not an absolute path, it uses fallback, which is relative to HOME.
func xdgDir(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "laneward"), nil
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fault.Input("%w", err).Hint("set HOME or %s", variable)
	}
	return filepath.Join(dir, fallback, "laneward"), nil
}

// dirFromEnv returns the directory that variable names, made absolute, or otherwise if it is not set.
func dirFromEnv(variable, otherwise string) (string, error) {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Abs(dir)
	}
	return otherwise, nil
}

// ID identifies the state directory among others that use the same Podman.
func (d Dirs) ID() string { return shortHash(d.State) }

// Database is the path of the state database.
func (d Dirs) Database() string { return filepath.Join(d.State, "laneward.db") }

// Locks is the directory with a lock file for each lane. The process that works on a lane holds its lock.
func (d Dirs) Locks() string { return filepath.Join(d.State, "locks") }

// ConductorLock is the file that the running conductor keeps locked.
func (d Dirs) ConductorLock() string { return filepath.Join(d.State, "conductor.lock") }

// TokenFile is the file that holds the hub's token.
func (d Dirs) TokenFile() string { return filepath.Join(d.State, "token") }

// Trust is the directory that records what `laneward trust` accepted.
func (d Dirs) Trust() string { return filepath.Join(d.State, "trust") }

// Secrets is the directory for the values of `laneward secret set`.
func (d Dirs) Secrets() string { return filepath.Join(d.State, "secrets") }

// Channels is the directory for the tokens of chat bots.
func (d Dirs) Channels() string { return filepath.Join(d.State, "channels") }

// ConfigFile is the person's own settings file.
func (d Dirs) ConfigFile() string { return filepath.Join(d.Config, "config.json") }

// Tools is the directory with a file for each tool that create_tool has made.
func (d Dirs) Tools() string { return filepath.Join(d.Config, "tools") }

// Search is the directory for the socket and the network log of each search server that Laneward runs.
func (d Dirs) Search() string { return filepath.Join(d.State, "search") }

// Lanes is the directory with a subdirectory for each lane.
func (d Dirs) Lanes() string { return filepath.Join(d.Data, "lanes") }

// Caches is the directory that contains the Cache of each repository.
func (d Dirs) Caches() string { return filepath.Join(d.Data, "cache") }

// Cache is the directory for what the lanes of one repository share.
func (d Dirs) Cache(repository string) string {
	return filepath.Join(d.Caches(), shortHash(repository))
}

func shortHash(path string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(path))) }
