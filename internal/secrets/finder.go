package secrets

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

// A Finder looks up the values of secrets on the host.
type Finder struct {
	Getenv func(string) string
	Vault  Vault
	// Checkout is the directory whose .env files are read. It must be the person's
	// checkout, never a lane's worktree.
	Checkout string
	// Skip, if set, is called with the name of a .env file that has the value or
	// cannot be read. If it returns true, that file is ignored.
	Skip func(file string) bool
}

// Find returns the value of b, or "" if there is none. If b has a command, Find
// runs it. Otherwise it tries the environment, the vault and the .env files, in that order.
func (f Finder) Find(ctx context.Context, b Binding) (string, error) {
	if len(b.Command) > 0 {
		value, err := runCommand(ctx, b)
		if err != nil {
			return "", err
		}
		return Clean(b.Name, value)
	}
	if value := f.Getenv(b.Name); strings.TrimSpace(value) != "" {
		return Clean(b.Name, value)
	}
	value, err := f.findOnDisk(b.Name)
	if value == "" {
		return "", err
	}
	return Clean(b.Name, value)
}

// IsPersistent reports whether b has a value that does not come from the environment, so
// that a later process with another environment would find it too.
func (f Finder) IsPersistent(b Binding) bool {
	value, _ := f.findOnDisk(b.Name) // after an error, the later process would find nothing either
	return len(b.Command) > 0 || value != ""
}

func (f Finder) findOnDisk(name string) (string, error) {
	if value, err := f.Vault.Get(name); value != "" || err != nil {
		return value, err
	}
	return f.findInEnvFiles(name)
}

func (f Finder) findInEnvFiles(name string) (string, error) {
	for _, file := range []string{".env.local", ".env"} {
		value, err := readVariable(f.Checkout, file, name)
		if value == "" && err == nil {
			continue
		}
		if f.Skip == nil || !f.Skip(file) {
			return value, err
		}
	}
	return "", nil
}

// LookupEnvFiles returns the value of a variable in dir's .env.local, or else in its .env, or "".
func LookupEnvFiles(dir, name string) (string, error) {
	return Finder{Checkout: dir}.findInEnvFiles(name)
}

// readVariable returns the last value that a .env file in dir gives to name, or "".
func readVariable(dir, file, name string) (value string, err error) {
	data, err := ReadEnvFile(filepath.Join(dir, file))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	vars, err := ParseEnvFile(file, data)
	for _, v := range vars {
		if v.Name == name {
			value = v.Value
		}
	}
	return value, err
}

// runCommand runs b.Command, usually a password manager, and returns the first line
// that it prints. It runs it in "/", outside any repository. The timeout is long
// because the command may ask for a passphrase at the terminal.
func runCommand(ctx context.Context, b Binding) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.Command[0], b.Command[1:]...)
	cmd.Dir = "/"
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	// ErrWaitDelay is no failure: the command may leave a daemon, such as gpg-agent, that keeps its output open.
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		// The error does not quote the output, which may hold the value.
		return "", fault.Input("the command for the secret %s failed: %w", b.Name, cmp.Or(ctx.Err(), err)).
			Hint("run %s yourself to see why", b.Command[0])
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return line, nil
}
