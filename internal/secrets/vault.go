package secrets

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// MaxValue is the size in bytes of the largest secret.
const MaxValue = 16 << 10

// Vault stores the secrets given to `laneward secret set`. Each is a file in Dir
// that has the name of the secret and mode 0600.
type Vault struct{ Dir string }

// Clean trims a secret's value, and checks that the gate can put it in an HTTP header.
// Its errors do not quote the value.
func Clean(name, value string) (string, error) {
	value = strings.TrimSpace(textfile.TrimBOM(value))
	switch {
	case value == "":
		return "", fault.Input("the value of %s is empty", name)
	case len(value) > MaxValue:
		return "", fault.Input("the value of %s is over 16 KiB", name)
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", fault.Input("the value of %s has several lines or a control character, so no header can carry it", name).
			Hint("give one line of UTF-8 text")
	}
	return value, nil
}

// Set stores a value in place of any earlier one.
func (v Vault) Set(name, value string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	value, err := Clean(name, value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(v.Dir, 0o700); err != nil {
		return err
	}
	// renameio.WriteFile would keep the mode of an earlier file, which may not be private.
	file, err := renameio.TempFile(v.Dir, filepath.Join(v.Dir, name))
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // it has work to do only after an error, which Set returns
	if _, err := file.WriteString(value); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// Get returns a value, or "" if there is none.
func (v Vault) Get(name string) (string, error) {
	if err := CheckName(name); err != nil {
		return "", err
	}
	value, err := os.ReadFile(filepath.Join(v.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(value), err
}

// Names returns the names of the stored secrets, sorted.
func (v Vault) Names() ([]string, error) {
	entries, err := os.ReadDir(v.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	names := []string{}
	for _, entry := range entries {
		if isEnvName(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// Remove deletes a stored secret. It is an error if there is none.
func (v Vault) Remove(name string) error {
	if err := CheckName(name); err != nil {
		return err
	}
	err := os.Remove(filepath.Join(v.Dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Input("no secret named %s is stored", name).Hint("laneward secret ls")
	}
	return err
}
