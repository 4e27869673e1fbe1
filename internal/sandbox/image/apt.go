package image

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/util/fault"
)

// installWithApt has mmdebstrap install packages into a new root. It runs as
// the caller, who can read as much of apt's settings as anyone.
func (b *Builder) installWithApt(ctx context.Context, host osRelease, packages []string, archive io.Writer) error {
	if !onPath("mmdebstrap") {
		return fault.Host("building the default image without a registry needs mmdebstrap").Hint("sudo apt-get install mmdebstrap")
	}
	indexes, err := exec.CommandContext(ctx, "apt-get", "indextargets", "--format", indexFormat, "Identifier: Packages", "Component: main").Output()
	if err != nil {
		return fmt.Errorf("apt-get indextargets: %w", err)
	}
	suite, sources := ownSources(string(indexes), cmp.Or(host.get("UBUNTU_CODENAME"), host.get("VERSION_CODENAME")))
	if sources == "" {
		return fault.Host("apt knows of no Debian or Ubuntu source on this host").Hint("sudo apt-get update")
	}
	settings, err := exec.CommandContext(ctx, "apt-config", "dump", "--no-empty", "Acquire").Output()
	if err != nil {
		return fmt.Errorf("apt-config dump: %w", err)
	}

	// Sources and settings can hold passwords, so neither is an argument.
	cmd := exec.CommandContext(ctx, "mmdebstrap", "--mode=unshare", "--variant=essential", "--format=tar", "--skip=check/signed-by",
		"--include="+strings.Join(packages, ","),
		`--setup-hook=umask 077 && printenv LANEWARD_APT_CONF >"$1/etc/apt/apt.conf.d/50host"`,
		"--dpkgopt=force-unsafe-io", `--customize-hook=rm "$1/etc/dpkg/dpkg.cfg.d/99mmdebstrap"`,
		suite, "-", "-")
	cmd.Stdin = strings.NewReader(sources)
	cmd.Dir = "/"
	// An ordinary user's install runs under ids that cannot enter a private TMPDIR.
	cmd.Env = append(os.Environ(), "TMPDIR=/var/tmp", "LANEWARD_APT_CONF="+downloadSettings(string(settings)))
	// It cleans up after a signal only if its children get that too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := b.capture(cmd, archive); err != nil {
		return fault.Host("cannot build the default image: %w", err).Hint("see that sudo apt-get update works, then run laneward setup")
	}
	return nil
}

const indexFormat = "$(ORIGIN)\t$(CODENAME)\t$(REPO_URI)\t$(RELEASE)"

// ownSources writes a sources.list of the distribution's own archives, out of
// apt's list of indexes. It keeps to one release: the host's, or if that is not
// among them, as on Debian unstable, the first.
func ownSources(indexes, hostRelease string) (release, sources string) {
	lines := map[string][]string{}
	for index := range strings.Lines(indexes) {
		fields := strings.Split(strings.TrimSpace(index), "\t")
		if len(fields) != 4 {
			continue
		}
		origin, uri, suite := strings.ToLower(fields[0]), fields[2], fields[3]
		codename, _, _ := strings.Cut(fields[1], "-")
		if origin != "debian" && origin != "ubuntu" || strings.HasPrefix(uri, "cdrom:") || strings.Contains(suite, "-proposed") {
			continue
		}
		// Anyone can claim an origin; the key settles it.
		line := fmt.Sprintf("deb [signed-by=/usr/share/keyrings/%s-archive-keyring.gpg] %s %s main\n", origin, uri, suite)
		if !slices.Contains(lines[codename], line) { // once for each architecture
			lines[codename] = append(lines[codename], line)
		}
		if release == "" || codename == hostRelease {
			release = codename
		}
	}
	return release, strings.Join(lines[release], "")
}

// downloadSettings keeps those of apt's Acquire settings that say how to reach
// an archive, and has apt read the host's credentials where they are.
func downloadSettings(dump string) string {
	var kept strings.Builder
	for line := range strings.Lines(dump) {
		if !strings.HasPrefix(line, "Acquire::IndexTargets") && !strings.HasPrefix(line, "Acquire::Languages") {
			kept.WriteString(line)
		}
	}
	return kept.String() + `Dir::Etc::netrc "/etc/apt/auth.conf"; Dir::Etc::netrcparts "/etc/apt/auth.conf.d";`
}
