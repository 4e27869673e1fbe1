package hub

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/textfile"
)

var validToken = lazyregexp.New(`^[\w-]{20,}$`)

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
	data, err := textfile.Read(path)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(data))
	if !validToken.MatchString(token) {
		return "", fault.Input("%s holds no token of 20 or more letters and digits", path).Hint(hint)
	}
	return token, nil
}

// createToken writes a new token to path, unless the file exists. It links the
// finished file into place instead of renaming it, so that when several
// processes race, the first one wins and all of them read its token.
func createToken(path string) error {
	file, err := renameio.TempFile(filepath.Dir(path), path)
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // at worst a private temporary file stays
	if _, err := file.WriteString(rand.Text() + "\n"); err != nil {
		return err
	}
	if err := file.Sync(); err != nil {
		return err
	}
	err = os.Link(file.Name(), path)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Link returns a link that signs a browser in to the hub at url. The token is in the
// fragment, which a browser sends to no server.
func Link(url, token string) string { return url + "/#token=" + token }
