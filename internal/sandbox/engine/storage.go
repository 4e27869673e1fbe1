package engine

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

const (
	systemStorageConf = "/etc/containers/storage.conf"
	overlayConf       = "[storage]\ndriver = \"overlay\"\n"
)

// getenv reads a variable that applies only to the caller's own engine. For a service account it returns "".
func (e *Engine) getenv(name string) string {
	if e.ServiceAccount {
		return ""
	}
	return os.Getenv(name)
}

// StorageConf is the account's storage.conf, which need not exist.
func (e *Engine) StorageConf() string {
	return cmp.Or(e.getenv("CONTAINERS_STORAGE_CONF"), filepath.Join(e.ConfigHome(), "containers/storage.conf"))
}

// storageSettled reports whether the account already has storage, or a storage.conf.
// The driver must not change then, or Podman would not see the images that it has.
func (e *Engine) storageSettled() bool {
	data := cmp.Or(e.getenv("XDG_DATA_HOME"), filepath.Join(e.Home, ".local/share"))
	return exists(filepath.Join(data, "containers/storage")) || exists(e.StorageConf())
}

// WouldPickVFS reports whether Podman, left to itself, would settle on vfs,
// which copies the whole image for each container. From 4.4 it picks overlay.
func (e *Engine) WouldPickVFS(ctx context.Context) bool {
	if e.storageSettled() || exists(systemStorageConf) {
		return false
	}
	banner, _ := e.command(ctx, "podman", "--version").Output() // the next podman command reports a failure
	return strings.Contains(string(banner), "version 4.3.")
}

// chooseStorage gives an engine that has never run a storage.conf, if it needs
// one to pick overlay. After Podman's first command it is too late.
func (e *Engine) chooseStorage(ctx context.Context) error {
	unlock, err := e.Lock(ctx, "storage") // so that no Podman reads a half-written file
	if err != nil {
		return err
	}
	defer unlock()
	if !e.WouldPickVFS(ctx) {
		return ctx.Err()
	}
	if err := e.WriteFile(ctx, e.StorageConf(), overlayConf); err != nil {
		return fault.Host("cannot choose overlay storage: %w", err)
	}
	return nil
}
