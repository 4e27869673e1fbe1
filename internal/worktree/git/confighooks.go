package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
)

// hookEvents are those that Laneward's calls can set off.
var hookEvents = []string{"reference-transaction", "post-index-change", "post-checkout", "pre-auto-gc"}

// hooksOff returns the settings that switch off the hooks in the person's
// config (hook.NAME.command), which git runs since 2.54 whatever core.hooksPath says.
//
// Git 2.54 can only switch a hook off by its name. Later versions can also
// switch off an event, which covers a hook that only a child of this git would
// see, through a conditional include.
func (g Client) disableConfigHooks(ctx context.Context, verb string) ([]setting, error) {
	readsPersonsConfig := !slices.Contains(g.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	if verb == "config" || verb == "version" || verb == "rev-parse" || !readsPersonsConfig {
		return nil, nil
	}
	if has, err := supportsConfigHooks(ctx); !has || err != nil {
		return nil, err
	}
	g.stdin = nil // it is for the call itself
	keys, err := g.List(ctx, "config", "--list", "--name-only", "-z")
	if err != nil {
		return nil, err
	}
	names := slices.Clone(hookEvents)
	for _, key := range keys {
		rest, isHook := strings.CutPrefix(key, "hook.")
		if name, isEvent := strings.CutSuffix(rest, ".event"); isHook && isEvent {
			names = append(names, name)
		}
	}
	var off []setting
	for _, name := range names {
		off = append(off, setting{"hook." + name + ".enabled", "false"})
	}
	return off, nil
}

// gitsAsked remembers, for each git program, whether it runs hooks from the config.
var configHookSupport = struct {
	sync.Mutex
	hasHooks map[programID]bool
}{hasHooks: map[programID]bool{}}

// programID tells a program from the one that an upgrade puts in its place.
type programID struct {
	path          string
	size, modTime int64
}

// hasConfiguredHooks spares older gits a second process for every call.
func supportsConfigHooks(ctx context.Context) (bool, error) {
	path := LookPath("git")
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil // the call itself says that git is missing
	} else if err != nil {
		return false, err
	}
	id := programID{path, info.Size(), info.ModTime().UnixNano()}
	configHookSupport.Lock() // held while git answers, so that calls made together ask once
	defer configHookSupport.Unlock()
	if has, known := configHookSupport.hasHooks[id]; known {
		return has, nil
	}
	version, err := Client{Dir: "/"}.Text(ctx, "version")
	if err != nil {
		return false, err
	}
	var major, minor int
	_, err = fmt.Sscanf(version, "git version %d.%d", &major, &minor)
	old := err == nil && major == 2 && minor < 54
	configHookSupport.hasHooks[id] = !old
	return !old, nil
}
