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

// hookEvents lists the hook events that Laneward's git commands can trigger.
var hookEvents = []string{"reference-transaction", "post-index-change", "post-checkout", "pre-auto-gc"}

// disableConfigHooks returns the settings that switch off the hooks defined in the
// person's config (hook.NAME.command). Since 2.54, git runs those whatever
// core.hooksPath says.
//
// Git 2.54 can only switch a hook off by its name. Later versions can also switch
// off a whole event. That covers a hook that only a child process of this git
// would see, through a conditional include.
func (g Client) disableConfigHooks(ctx context.Context, verb string) ([]setting, error) {
	readsPersonsConfig := !slices.Contains(g.Env, "GIT_CONFIG_GLOBAL="+os.DevNull)
	if verb == "config" || verb == "version" || verb == "rev-parse" || !readsPersonsConfig {
		return nil, nil
	}
	if has, err := supportsConfigHooks(ctx); !has || err != nil {
		return nil, err
	}
	g.stdin = nil // the input is meant for the caller's command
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

// configHookSupport caches, for each git program, whether it runs hooks from the
// config.
var configHookSupport = struct {
	sync.Mutex
	hasHooks map[programID]bool
}{hasHooks: map[programID]bool{}}

// A programID identifies an executable, and changes when an upgrade replaces it.
type programID struct {
	path          string
	size, modTime int64
}

// supportsConfigHooks reports whether git is 2.54 or newer. With an older git, the
// answer saves listing the config before every command.
func supportsConfigHooks(ctx context.Context) (bool, error) {
	path := LookPath("git")
	info, err := os.Stat(path)
	if errors.Is(err, os.ErrNotExist) {
		return false, nil // the caller's command will report that git is missing
	}
	if err != nil {
		return false, err
	}
	id := programID{path, info.Size(), info.ModTime().UnixNano()}
	configHookSupport.Lock() // held while git runs, so that concurrent calls ask only once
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
