package image

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

// authFile is the part of Podman's auth.json and Docker's config.json that holds logins, by registry.
type authFile struct {
	Auths map[string]engine.Login `json:"auths"`
}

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
	logins := readLogins(authFiles(), registry)
	if len(logins.Auths) == 0 {
		return "", nil
	}
	return b.saveLogins(logins)
}

// saveLogins writes logins to a temporary directory of the engine's account.
func (b *Builder) saveLogins(logins authFile) (lentLogins, error) {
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

// authFiles lists where podman login and docker login save the caller's logins, in the order in which Podman reads them.
func authFiles() []string {
	home := os.Getenv("HOME")
	return []string{
		os.Getenv("REGISTRY_AUTH_FILE"),
		filepath.Join(loginDir(), "auth.json"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "containers/auth.json"),
		filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), home+"/.docker"), "config.json"),
	}
}

// loginDir is where podman login saves, unless it is told otherwise.
func loginDir() string {
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		return filepath.Join(dir, "containers")
	}
	uid := os.Geteuid()
	if uid == 0 {
		return "/run/containers/0"
	}
	for _, pattern := range []string{"/run/user/%d", "/tmp/storage-run-%d", "/tmp/podman-run-%d"} {
		dir := fmt.Sprintf(pattern, uid)
		if info, err := os.Lstat(dir); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == uid {
			return filepath.Join(dir, "containers")
		}
	}
	return fmt.Sprintf("/run/containers/%d", uid)
}

// readLogins returns the logins that files hold for a registry, or with "" for all. An earlier file wins.
func readLogins(files []string, registry string) (found authFile) {
	for _, file := range files {
		var saved authFile
		text, err := os.ReadFile(file)
		if err != nil || json.Unmarshal(text, &saved) != nil {
			continue
		}
		maps.DeleteFunc(saved.Auths, func(key string, l engine.Login) bool {
			return l == engine.Login{} || registry != "" && registryOfKey(key) != registry
		})
		if len(saved.Auths) > 0 {
			maps.Copy(saved.Auths, found.Auths)
			found = saved
		}
	}
	return found
}

// registryOfKey returns the registry that a key of an auth file names. Docker writes some as URLs.
func registryOfKey(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(key, "https://"), "http://")
	host, _, _ := strings.Cut(key, "/")
	if host == "index.docker.io" {
		return "docker.io"
	}
	return host
}
