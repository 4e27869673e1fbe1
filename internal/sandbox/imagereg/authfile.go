package imagereg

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

// AuthFile is the part of Podman's auth.json and Docker's config.json that holds logins, by registry.
type AuthFile struct {
	Auths map[string]engine.Login `json:"auths"`
}

// AuthFiles lists where podman login and docker login save the caller's logins, in the order in which Podman reads them.
func AuthFiles() []string {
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

// ReadLogins returns the logins that files hold for a registry, or with "" for all. An earlier file wins.
func ReadLogins(files []string, registry string) (found AuthFile) {
	for _, file := range files {
		var saved AuthFile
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
