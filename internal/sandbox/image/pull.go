package image

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/stall"
)

// registryTimeout is how long Available waits for a registry.
const registryTimeout = 8 * time.Second

// refusedLogin matches Podman's errors for a registry that answered 401 or 403.
var refusedLogin = lazyregexp.New(`(?i)unauthorized|authentication required|access to the resource is denied|denied:|invalid username/password`)

// Available reports whether the named image is here, or a registry offers it to this
// host. It downloads no layer, and answers within a few seconds.
func (b *Builder) Available(ctx context.Context, name string) bool {
	if source := b.Engine.Source; source != nil {
		_, pushed := source.Images[name]
		return pushed
	}
	_, err := b.Find(ctx, name)
	if !errors.Is(err, engine.ErrNotFound) || isLocal(name) {
		return err == nil
	}
	ctx, cancel := stall.WithTimeout(ctx, registryTimeout)
	defer cancel()
	err = b.askRegistry(ctx, io.Discard, name, "manifest", "inspect")
	// Podman complains of a manifest that is not a list only after it has fetched it.
	return err == nil || strings.Contains(err.Error(), "single images")
}

func (b *Builder) pull(ctx context.Context, name string) error {
	hint := "check the name; podman images lists what is here"
	if b.Engine.ServiceAccount {
		hint = fmt.Sprintf("check the name; root's own images must be handed over: podman save %s | laneward podman load", name)
	}
	if isLocal(name) {
		return fault.Input("there is no image %s", name).Hint("%s", hint)
	}
	b.Step("pulling %s", name)
	defer b.heartbeat(ctx, "pulling "+name)()
	err := b.askRegistry(ctx, b.Output, name, "pull")
	if err == nil || ctx.Err() != nil || errors.Is(err, engine.ErrStuck) {
		return err
	}
	if registry := registryOf(name); refusedLogin.MatchString(err.Error()) {
		// Many registries answer in the same way for an image that does not exist.
		return fault.Input("%s wants a valid login for %s, or has no such image: %w", registry, name, err).
			Hint("check the name; then run: podman login %s", registry)
	}
	return fault.Input("there is no image %s here, and it cannot be pulled: %w", name, err).Hint("%s", hint)
}

// askRegistry runs a podman command on the named image, with the caller's login for its registry.
func (b *Builder) askRegistry(ctx context.Context, output io.Writer, name string, command ...string) error {
	lent, err := b.lendLogins(registryOf(name))
	if err != nil {
		return err
	}
	defer lent.remove()
	var env []string
	if lent != "" {
		env = []string{"DOCKER_CONFIG=" + string(lent)} // Podman 4's manifest command has no --authfile
	}
	return b.Engine.RunWith(ctx, env, nil, output, append(command, "--", qualified(name))...)
}

func registryOf(name string) string {
	registry, _, _ := strings.Cut(qualified(name), "/")
	return registry
}

// isLocal reports whether name is one that Podman gives to an image that no registry has.
func isLocal(name string) bool { return strings.HasPrefix(name, "localhost/") }

// qualified adds docker.io to a name that has no registry, as Docker does. Podman
// would prompt for the registry instead.
func qualified(name string) string {
	if first, _, nested := strings.Cut(name, "/"); nested && strings.ContainsAny(first, ".:") {
		return name
	}
	return "docker.io/" + name
}
