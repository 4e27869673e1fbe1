package hub

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

var validToken = regexp.MustCompile(`^[\w-]{20,}$`)

// Token returns the token in the file at path, which it makes on first use.
func Token(path string) (string, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := createToken(path); err != nil {
			return "", err
		}
		info, err = os.Stat(path)
	}
	if err != nil {
		return "", err
	}
	const hint = "remove it and restart laneward serve, for a new one"
	if info.Mode().Perm()&0o077 != 0 {
		return "", fault.Input("%s is open to other accounts", path).Hint(hint)
	}
	data, err := os.ReadFile(path)
	token := strings.Trim(string(data), "\ufeff \t\r\n")
	if err == nil && !validToken.MatchString(token) {
		return "", fault.Input("%s holds no token of 20 or more letters and digits", path).Hint(hint)
	}
	return token, err
}

// createToken links a whole file into place, so that processes that race agree.
func createToken(path string) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".token-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.WriteString(rand.Text() + "\n")
	if err := cmp.Or(err, f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := os.Link(f.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// Link signs a browser in to the hub at url. A fragment is sent to no server.
func Link(url, token string) string { return url + "/#token=" + token }
