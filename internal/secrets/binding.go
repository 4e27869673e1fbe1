package secrets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

// Binding lets a lane use a secret at some domains without seeing it.
type Binding struct {
	Name    string
	Domains []string
	// Command, if set, prints the value on its first line.
	Command []string
}

// CheckName checks the name of a secret, which becomes a variable of the lane.
func CheckName(name string) error {
	upper := strings.ToUpper(name)
	switch {
	case !isEnvName(name) || len(name) > 128:
		// Not quoted: a mistyped name is often a value.
		return fault.Input("a secret's name is that of a variable: letters, digits and _, not starting with a digit")
	case upper == "PATH" || slices.Contains(withheld, upper) || isReserved(upper):
		return fault.Input("%s cannot be a secret: Laneward sets it to contain the lane", name)
	}
	return nil
}

// Placeholder is what a lane with that random seed sees in place of a secret.
func Placeholder(seed, name string) string {
	return fmt.Sprintf("laneward-%.20x", sha256.Sum256([]byte(seed+" "+name)))
}

// A Finder looks for the values of secrets.
type Finder struct {
	Getenv func(string) string
	Vault  Vault
	// Checkout is the person's, never a lane's worktree.
	Checkout string
	// Skip, if set, is asked about a .env file that holds the value, and may rule it out.
	Skip func(file string) bool
}

// Find returns the first value among b's command, the environment, the vault
// and the checkout's .env files, or "" if there is none.
func (f Finder) Find(ctx context.Context, b Binding) (value string, err error) {
	if len(b.Command) > 0 {
		if value, err = ask(ctx, b); err != nil {
			return "", err
		}
	} else if value = f.Getenv(b.Name); strings.TrimSpace(value) == "" {
		if value, err = f.onDisk(b.Name); value == "" {
			return "", err
		}
	}
	return Clean(b.Name, value)
}

// Lasts reports whether a process without this environment would find a value for b.
func (f Finder) Lasts(b Binding) bool {
	value, _ := f.onDisk(b.Name) // it would meet the same error
	return len(b.Command) > 0 || value != ""
}

func (f Finder) onDisk(name string) (string, error) {
	if value, err := f.Vault.Get(name); value != "" || err != nil {
		return value, err
	}
	return f.inEnvFiles(name)
}

func (f Finder) inEnvFiles(name string) (string, error) {
	for _, file := range []string{".env.local", ".env"} {
		value, err := lookUp(f.Checkout, file, name)
		if value == "" && err == nil || f.Skip != nil && f.Skip(file) {
			continue
		}
		return value, err
	}
	return "", nil
}

// InEnvFiles returns a variable of the .env.local or .env in dir, or "".
func InEnvFiles(dir, name string) (string, error) {
	return Finder{Checkout: dir}.inEnvFiles(name)
}

func lookUp(dir, file, name string) (value string, err error) {
	data, err := ReadEnvFile(filepath.Join(dir, file))
	if errors.Is(err, fs.ErrNotExist) || err == nil && data == nil {
		return "", nil
	} else if err != nil {
		return "", err
	}
	vars, err := Parse(file, data)
	for _, v := range vars {
		if v.Name == name {
			value = v.Value
		}
	}
	return value, err
}

// ReadEnvFile reads just enough of a .env file for Parse to refuse one that is
// too large. It returns nil for a directory, such as a Python environment of that name.
func ReadEnvFile(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, MaxEnvFile+1))
}

// ask runs a password manager, outside any repository. It may prompt through the terminal.
func ask(ctx context.Context, b Binding) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.Command[0], b.Command[1:]...)
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	out, err := cmd.Output()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) { // it may leave an agent running
		// What it printed is not quoted, since that may hold the value.
		return "", fault.Input("the command for the secret %s failed: %w", b.Name, cmp.Or(ctx.Err(), err)).
			Hint("run %s yourself to see why", b.Command[0])
	}
	line, _, _ := strings.Cut(string(out), "\n")
	return line, nil
}
