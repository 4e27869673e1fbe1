package image

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"
)

// authFile is the part of Podman's auth.json and Docker's config.json that holds logins, by registry.
type authFile struct {
	Auths map[string]login `json:"auths"`
}

type login struct {
	Auth          string `json:"auth,omitempty"`
	IdentityToken string `json:"identitytoken,omitempty"`
}

// lendLogins returns the options that give one podman command the caller's login for
// a registry, or with "" for all. Call remove after the command.
//
// Only root needs that, because the engine's account cannot read root's files.
func (b *Builder) lendLogins(registry string) (options []string, remove func(), err error) {
	nothing := func() {}
	if !b.Engine.ServiceAccount {
		return nil, nothing, nil
	}
	logins := readLogins(rootAuthFiles(), registry)
	if len(logins.Auths) == 0 {
		return nil, nothing, nil
	}
	// The runtime directory is in memory, and no container mounts it.
	file, err := os.CreateTemp(b.Engine.RuntimeDir(), "auth-*.json")
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	remove = func() { _ = os.Remove(file.Name()) }
	err = json.NewEncoder(file).Encode(logins)
	if err == nil {
		err = b.Engine.Chown(file.Name())
	}
	if err != nil {
		remove()
		return nil, nil, err
	}
	return []string{"--authfile=" + file.Name()}, remove, nil
}

// rootAuthFiles lists where podman login and docker login save root's logins, in the order in which Podman reads them.
func rootAuthFiles() []string {
	home, runtime := os.Getenv("HOME"), "/run/containers/0"
	if dir := os.Getenv("XDG_RUNTIME_DIR"); dir != "" {
		runtime = filepath.Join(dir, "containers")
	}
	return []string{
		os.Getenv("REGISTRY_AUTH_FILE"),
		filepath.Join(runtime, "auth.json"),
		filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), home+"/.config"), "containers/auth.json"),
		filepath.Join(cmp.Or(os.Getenv("DOCKER_CONFIG"), home+"/.docker"), "config.json"),
	}
}

// readLogins returns the logins that files hold for a registry, or with "" for all. An earlier file wins.
func readLogins(files []string, registry string) (found authFile) {
	for _, file := range files {
		var saved authFile
		text, err := os.ReadFile(file)
		if err != nil || json.Unmarshal(text, &saved) != nil {
			continue
		}
		maps.DeleteFunc(saved.Auths, func(key string, l login) bool {
			return l == login{} || registry != "" && registryOfKey(key) != registry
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
