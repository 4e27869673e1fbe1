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

// installWithDnf installs packages into a new root, and writes that to archive as a
// tar. It runs dnf in the engine's user namespace, where dnf has the root privileges
// that it needs.
func (b *Builder) installWithDnf(ctx context.Context, host osRelease, packages []string, archive io.Writer) (err error) {
	dir, err := os.MkdirTemp("/var/tmp", "laneward-base-")
	if err != nil {
		return err
	}
	defer func() {
		removeErr := b.Engine.Run(context.WithoutCancel(ctx), nil, io.Discard, "unshare", "rm", "-rf", "--", dir)
		err = errors.Join(err, removeErr)
	}()
	if err := b.Engine.Chown(dir); err != nil {
		return err
	}
	root := filepath.Join(dir, "root")

	major, _, _ := strings.Cut(host.get("VERSION_ID"), ".")
	args := []string{"unshare", "dnf", "--installroot=" + root, "--releasever=" + major, "--assumeyes",
		"--setopt=install_weak_deps=False", "--setopt=tsflags=nodocs", "--setopt=skip_if_unavailable=True"}
	// dnf 5 needs --use-host-config to use the host's repositories. dnf 4 uses them
	// anyway, and rejects the option.
	if version, _ := exec.CommandContext(ctx, "dnf", "--version").Output(); strings.HasPrefix(string(version), "dnf5") {
		args = append(args, "--use-host-config")
	} else {
		args = append(args, "--setopt=varsdir=/etc/dnf/vars")
	}
	args = append(args, "install")
	args = append(args, packages...)
	if err := b.Engine.Run(ctx, nil, b.Output, args...); err != nil {
		return fault.Host("cannot build the default image: %w", err).Hint("see that dnf makecache works without sudo, then run laneward setup")
	}
	cmd, err := b.Engine.Command(ctx, "unshare", "tar", "--create", "--numeric-owner", "--directory="+root, ".")
	if err != nil {
		return err
	}
	return b.captureRoot(cmd, archive)
}
