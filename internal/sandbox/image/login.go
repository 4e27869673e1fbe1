package image

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
)

// lentLogins is a temporary directory with a config.json, or "" if there is nothing to lend.
type lentLogins string

// lendLogins copies the caller's login for a registry, or with "" for all, to where one
// podman command can read it. Call remove after the command.
//
// Only root needs that, because the engine's account cannot read root's files.
func (b *Builder) lendLogins(registry string) (lentLogins, error) {
	if !b.Engine.ServiceAccount {
		return "", nil
	}
	logins := imagereg.ReadLogins(imagereg.AuthFiles(), registry)
	if len(logins.Auths) == 0 {
		return "", nil
	}
	return b.saveLogins(logins)
}

// saveLogins writes logins to a temporary directory of the engine's account.
func (b *Builder) saveLogins(logins imagereg.AuthFile) (lentLogins, error) {
	if err := b.Engine.MakeRuntimeDir(); err != nil {
		return "", err
	}
	text, err := json.Marshal(logins)
	if err != nil {
		return "", err
	}
	// The runtime directory is in memory, and no container mounts it.
	dir, err := os.MkdirTemp(b.Engine.RuntimeDir(), "logins-")
	if err != nil {
		return "", err
	}
	lent := lentLogins(dir)
	err = os.WriteFile(lent.file(), text, 0o600)
	if err == nil {
		err = b.Engine.ChownAll(dir)
	}
	if err != nil {
		lent.remove()
		return "", err
	}
	return lent, nil
}

func (l lentLogins) file() string { return filepath.Join(string(l), "config.json") }

func (l lentLogins) remove() { _ = os.RemoveAll(string(l)) } // it goes at the next boot anyway

// lendAccess saves a registry's login where one podman push or pull can read it, and
// returns that command's options. Call remove after the command.
func (b *Builder) lendAccess(access engine.RegistryAccess) (_ lentLogins, options []string, _ error) {
	logins := imagereg.AuthFile{Auths: map[string]engine.Login{}}
	if access.Login != (engine.Login{}) {
		logins.Auths[access.Host] = access.Login
	}
	lent, err := b.saveLogins(logins)
	if err != nil {
		return "", nil, err
	}
	options = []string{"--quiet", "--authfile=" + lent.file()}
	if access.PlainHTTP {
		options = append(options, "--tls-verify=false")
	}
	return lent, options, nil
}
