package image

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// installWithDnf installs packages into a new root, in the engine's user
// namespace, where dnf is root enough to do so.
func (b *Builder) installWithDnf(ctx context.Context, host osRelease, packages []string, archive io.Writer) (err error) {
	dir, err := os.MkdirTemp("/var/tmp", "laneward-base-")
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, b.Engine.Run(context.WithoutCancel(ctx), nil, io.Discard, "unshare", "rm", "-rf", "--", dir))
	}()
	if err := b.Engine.Own(dir); err != nil {
		return err
	}
	root := filepath.Join(dir, "root")

	major, _, _ := strings.Cut(host.get("VERSION_ID"), ".")
	args := []string{"unshare", "dnf", "--installroot=" + root, "--releasever=" + major, "--assumeyes",
		"--setopt=install_weak_deps=False", "--setopt=tsflags=nodocs", "--setopt=skip_if_unavailable=True"}
	// dnf 4 turns to the host's repositories by itself, and does not know this option.
	if banner, _ := exec.CommandContext(ctx, "dnf", "--version").Output(); strings.HasPrefix(string(banner), "dnf5") {
		args = append(args, "--use-host-config")
	} else {
		args = append(args, "--setopt=varsdir=/etc/dnf/vars")
	}
	if err := b.Engine.Run(ctx, nil, b.Output, append(append(args, "install"), packages...)...); err != nil {
		return fault.Host("cannot build the default image: %w", err).Hint("see that dnf makecache works without sudo, then run laneward setup")
	}
	cmd, err := b.Engine.Command(ctx, "unshare", "tar", "--create", "--numeric-owner", "--directory="+root, ".")
	if err != nil {
		return err
	}
	return b.capture(cmd, archive)
}
