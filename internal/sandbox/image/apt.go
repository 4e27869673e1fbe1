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

	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

// installWithApt runs mmdebstrap to install packages into a new root, and writes that
// to archive as a tar. It runs as the caller, because the engine's account could read
// no more of apt's settings.
func (b *Builder) installWithApt(ctx context.Context, host osRelease, packages []string, archive io.Writer) error {
	if !onPath("mmdebstrap") {
		return fault.Host("building the default image without a registry needs mmdebstrap").Hint("sudo apt-get install mmdebstrap")
	}
	indexes, err := exec.CommandContext(ctx, "apt-get", "indextargets", "--format", indexFormat, "Identifier: Packages", "Component: main").Output()
	if err != nil {
		return fmt.Errorf("apt-get indextargets: %w", err)
	}
	suite, sources := distributionSources(string(indexes), cmp.Or(host.get("UBUNTU_CODENAME"), host.get("VERSION_CODENAME")))
	if sources == "" {
		return fault.Host("apt knows of no Debian or Ubuntu source on this host").Hint("sudo apt-get update")
	}
	settings, err := exec.CommandContext(ctx, "apt-config", "dump", "--no-empty", "Acquire").Output()
	if err != nil {
		return fmt.Errorf("apt-config dump: %w", err)
	}

	// Sources and settings can hold passwords, so they go by stdin and the environment,
	// not as arguments.
	cmd := exec.CommandContext(ctx, "mmdebstrap", "--mode=unshare", "--variant=essential", "--format=tar", "--skip=check/signed-by",
		"--include="+strings.Join(packages, ","),
		`--setup-hook=umask 077 && printenv LANEWARD_APT_CONF >"$1/etc/apt/apt.conf.d/50host"`,
		"--dpkgopt=force-unsafe-io", `--customize-hook=rm "$1/etc/dpkg/dpkg.cfg.d/99mmdebstrap"`,
		suite, "-", "-")
	cmd.Stdin = strings.NewReader(sources)
	cmd.Dir = "/"
	// An ordinary user's install runs under ids that cannot enter a private TMPDIR.
	cmd.Env = append(installerEnv(os.Environ()), "TMPDIR=/var/tmp", "LANEWARD_APT_CONF="+downloadSettings(string(settings)))
	// Signal the whole process group, because mmdebstrap cleans up only if its children
	// get the signal too.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := b.captureRoot(cmd, archive); err != nil {
		return fault.Host("cannot build the default image: %w", err).Hint("see that sudo apt-get update works, then run laneward setup")
	}
	return nil
}

// installerVariables are what mmdebstrap and apt need to run and to reach an archive.
var installerVariables = strings.Fields(`PATH HOME USER LOGNAME APT_CONFIG SSL_CERT_FILE SSL_CERT_DIR
	HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NO_PROXY`)

// installerEnv leaves out the host's other variables. A repository may have chosen the
// packages, whose scripts could copy a variable into the image.
func installerEnv(host []string) []string {
	return slices.DeleteFunc(host, func(entry string) bool {
		return !slices.Contains(installerVariables, strings.ToUpper(environ.Name(entry)))
	})
}

// indexFormat is the output format of apt-get indextargets that distributionSources
// reads.
const indexFormat = "$(ORIGIN)\t$(CODENAME)\t$(REPO_URI)\t$(RELEASE)"

// distributionSources turns apt's list of indexes into a sources.list that has only
// Debian's or Ubuntu's own archives, for one release. That is the host's release, or
// the first listed if the host's is not among them, as on Debian unstable.
func distributionSources(indexes, hostRelease string) (release, sources string) {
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
		// Any repository can claim to be Debian or Ubuntu, so require the distribution's
		// signing key.
		line := fmt.Sprintf("deb [signed-by=/usr/share/keyrings/%s-archive-keyring.gpg] %s %s main\n", origin, uri, suite)
		if !slices.Contains(lines[codename], line) { // apt lists an index for each architecture
			lines[codename] = append(lines[codename], line)
		}
		if release == "" || codename == hostRelease {
			release = codename
		}
	}
	return release, strings.Join(lines[release], "")
}

// downloadSettings returns the Acquire settings in dump that say how to reach an
// archive. It adds the paths of the host's credential files, so that apt reads them in
// place.
func downloadSettings(dump string) string {
	var kept strings.Builder
	for line := range strings.Lines(dump) {
		if !strings.HasPrefix(line, "Acquire::IndexTargets") && !strings.HasPrefix(line, "Acquire::Languages") {
			kept.WriteString(line)
		}
	}
	return kept.String() + `Dir::Etc::netrc "/etc/apt/auth.conf"; Dir::Etc::netrcparts "/etc/apt/auth.conf.d";`
}
