package channel

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// vault holds the bots' tokens. It is separate from the lanes' secrets, so that no flag can give a lane a token.
func vault(dirs home.Dirs) secrets.Vault {
	return secrets.Vault{Dir: dirs.Channels()}
}

// TokenFile is where a channel's token is kept.
func TokenFile(dirs home.Dirs, name string) string { return filepath.Join(vault(dirs).Dir, name) }

// SaveToken replaces a channel's token.
func SaveToken(dirs home.Dirs, name, token string) error { return vault(dirs).Set(name, token) }

// Token returns a channel's token, or "" if there is none.
func Token(dirs home.Dirs, name string) (string, error) {
	path := TokenFile(dirs, name)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case err != nil:
		return "", err
	case info.Mode().Perm()&0o077 != 0:
		return "", fault.Input("%s is open to other accounts", path).
			Hint("chmod 600 %s; if someone may have read it, revoke the token and: laneward channel login %s", path, name)
	}
	token, err := vault(dirs).Get(name)
	if err != nil {
		return "", err
	}
	return secrets.Clean(path, token)
}
