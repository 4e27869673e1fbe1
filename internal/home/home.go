// Package home says where Laneward keeps things on the host.
package home

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
)

// System is Laneward's directory when it is started by root. The engine's
// account may be unable to enter root's home, so lanes are kept here.
const (
	System = "/var/lib/laneward"
	// SystemLanes can be entered by the engine's account, and written by root alone.
	SystemLanes = System + "/lanes"
	// SystemAccount is the home of the engine's account.
	SystemAccount = System + "/engine"
)

// Dirs are one person's directories.
type Dirs struct {
	// State holds the database, locks and trust. No container sees any of it.
	State string
	// Data holds lanes and caches, parts of which containers mount.
	Data   string
	Logs   string
	Config string
}

// Find derives the directories from the environment. It creates nothing.
func Find() (Dirs, error) {
	state, err := xdg("XDG_STATE_HOME", ".local/state")
	if err != nil {
		return Dirs{}, err
	}
	config, err := xdg("XDG_CONFIG_HOME", ".config")
	if err != nil {
		return Dirs{}, err
	}
	if state, err = override("LANEWARD_HOME", state); err != nil {
		return Dirs{}, err
	}
	d := At(state)
	d.Config = config
	d.Logs, err = override("LANEWARD_LOG_DIR", d.Logs)
	return d, err
}

// At returns directories that all go with one state directory.
func At(state string) Dirs {
	d := Dirs{State: state, Data: state, Logs: filepath.Join(state, "logs"), Config: filepath.Join(state, "config")}
	if os.Geteuid() == 0 {
		d.Data = filepath.Join(SystemLanes, d.ID())
	}
	return d
}

func xdg(variable, fallback string) (string, error) {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "laneward"), nil
	}
	dir, err := os.UserHomeDir()
	if err != nil {
		return "", fault.Input("%w", err).Hint("set HOME or %s", variable)
	}
	return filepath.Join(dir, fallback, "laneward"), nil
}

func override(variable, otherwise string) (string, error) {
	if dir := os.Getenv(variable); dir != "" {
		return filepath.Abs(dir)
	}
	return otherwise, nil
}

// ID tells this state directory from others that use the same engine.
func (d Dirs) ID() string { return short(d.State) }

// Database is the path of the state database.
func (d Dirs) Database() string { return filepath.Join(d.State, "laneward.db") }

// Locks holds a file for each lane, locked by the process that works on it.
func (d Dirs) Locks() string { return filepath.Join(d.State, "locks") }

// Conductor is the file that the running conductor keeps locked.
func (d Dirs) Conductor() string { return filepath.Join(d.State, "conductor.lock") }

// Token is the file that holds the hub's token.
func (d Dirs) Token() string { return filepath.Join(d.State, "token") }

// Trust records what `laneward trust` accepted.
func (d Dirs) Trust() string { return filepath.Join(d.State, "trust") }

// Secrets holds the values of `laneward secret set`.
func (d Dirs) Secrets() string { return filepath.Join(d.State, "secrets") }

// Channels holds the tokens of bots.
func (d Dirs) Channels() string { return filepath.Join(d.State, "channels") }

// ConfigFile is the person's own settings.
func (d Dirs) ConfigFile() string { return filepath.Join(d.Config, "config.json") }

// Tools holds the tools that were created, a file for each.
func (d Dirs) Tools() string { return filepath.Join(d.Config, "tools") }

// Search holds the socket and the network log of each search server that Laneward runs.
func (d Dirs) Search() string { return filepath.Join(d.State, "search") }

// Lanes holds a directory for each lane.
func (d Dirs) Lanes() string { return filepath.Join(d.Data, "lanes") }

// Caches holds a directory for each repository.
func (d Dirs) Caches() string { return filepath.Join(d.Data, "cache") }

// Cache holds what the lanes of one repository share.
func (d Dirs) Cache(repository string) string { return filepath.Join(d.Caches(), short(repository)) }

func short(path string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(path))) }
