package image

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/images"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// bootstrapDefault builds the default image with further packages, under another name.
// The result stands for a layer on base.
func (b *Builder) bootstrapDefault(ctx context.Context, base *engine.Image, name string, further []string) error {
	recipe, err := fs.Sub(images.Files, "base")
	if err != nil {
		return err
	}
	err = b.bootstrap(ctx, recipe, name, "the default image with image.packages", further, "LABEL "+labelPackagesBase+"="+base.ID)
	if err == nil || ctx.Err() != nil || errors.Is(err, engine.ErrStuck) {
		return err
	}
	return fault.Input("image.packages cannot be installed: %w", err).
		Hint("use the names that this host's distribution has for its packages, and see that its package manager works")
}

// bootstrap builds an image without a registry, from the packages of the host's own
// distribution: those that recipe lists, and further ones. changes are lines of a
// Containerfile, such as a LABEL.
func (b *Builder) bootstrap(ctx context.Context, recipe fs.FS, name, title string, further []string, changes ...string) error {
	install, list := b.installWithApt, "packages.apt"
	switch {
	case onPath("apt-get"):
	case onPath("dnf"):
		install, list = b.installWithDnf, "packages.dnf"
		further = namesFor("dnf", further)
	default:
		return fault.Host("%s needs a registry, apt or dnf, and this host has none", title).
			Hint("let Podman reach a registry, then run laneward setup")
	}
	packages, err := fs.ReadFile(recipe, list)
	if err != nil {
		return err
	}
	release, err := os.ReadFile("/etc/os-release")
	if err != nil {
		return err
	}
	// Use a temporary file. Through a pipe, Podman would import the partial result of a
	// failed install.
	archive, err := os.CreateTemp("/var/tmp", "laneward-base-")
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := os.Remove(archive.Name()); err != nil {
		return err
	}

	b.Step("building %s from this host's package sources (about a minute)", title)
	if err := install(ctx, osRelease(release), append(strings.Fields(string(packages)), further...), archive); err != nil {
		return errors.Join(ctx.Err(), err)
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	args := []string{"import", "--quiet", "--change=ENV PATH=" + SystemPath, "--change=CMD /bin/bash"}
	for _, change := range changes {
		args = append(args, "--change="+change)
	}
	return b.Engine.Run(ctx, archive, io.Discard, append(args, "-", name)...)
}

func onPath(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// osRelease is the text of os-release(5).
type osRelease string

func (r osRelease) get(key string) string {
	for line := range strings.Lines(string(r)) {
		if value, ok := strings.CutPrefix(line, key+"="); ok {
			return strings.Trim(value, "\"'\r\n")
		}
	}
	return ""
}

// captureRoot runs a command that prints a root file system as a tar, and writes that
// to archive without hostSpecificPaths.
func (b *Builder) captureRoot(cmd *exec.Cmd, archive io.Writer) error {
	cmd.Stderr = b.Output
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	scrubErr := scrub(archive, stdout)
	_, drainErr := io.Copy(io.Discard, stdout) // let the command finish, so that it cleans up
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: %w", path.Base(cmd.Path), err)
	}
	return errors.Join(scrubErr, drainErr)
}

// hostSpecificPaths are where installers leave the host's name, resolver, package
// sources, proxies and credentials. A path that ends in a slash stands for the
// directory's content.
var hostSpecificPaths = []string{
	"/etc/hostname", "/etc/hosts", "/etc/resolv.conf", "/etc/machine-id", "/etc/apt/",
	"/dev/", "/run/", "/tmp/", "/var/cache/", "/var/log/", "/var/lib/apt/", "/var/lib/dnf/", "/usr/lib/sysimage/libdnf5/",
	"/etc/ssl/private/", "/etc/ssl/certs/ssl-cert-snakeoil.pem", "/etc/postgresql/", "/var/lib/postgresql/",
}

// documentationDirs hold over a quarter of the default image, which a remote lane's
// pod would have to unpack. Debian's slim images lack their files too.
var documentationDirs = []string{"/usr/share/doc/", "/usr/share/info/", "/usr/share/locale/", "/usr/share/man/"}

// isDocumentation is false for licences, and for directories and symbolic links, which packages' scripts expect.
func isDocumentation(name string, header *tar.Header) bool {
	if header.Typeflag == tar.TypeLink { // it cannot outlast the file that it names
		return isDocumentation(path.Join("/", header.Linkname), &tar.Header{Typeflag: tar.TypeReg})
	}
	if header.Typeflag != tar.TypeReg || path.Base(name) == "copyright" {
		return false
	}
	return slices.ContainsFunc(documentationDirs, func(dir string) bool { return strings.HasPrefix(name, dir) })
}

// scrub copies a tar archive without hostSpecificPaths and documentation. It does not
// look inside the other files, where a package's own scripts could have put anything.
func scrub(to io.Writer, from io.Reader) error {
	in, out := tar.NewReader(from), tar.NewWriter(to)
	for {
		header, err := in.Next()
		if errors.Is(err, io.EOF) {
			return out.Close()
		} else if err != nil {
			return err
		}
		name := path.Join("/", header.Name)
		if isDocumentation(name, header) || slices.ContainsFunc(hostSpecificPaths, func(p string) bool {
			return name == p || strings.HasSuffix(p, "/") && strings.HasPrefix(name, p)
		}) {
			continue
		}
		if err := out.WriteHeader(header); err != nil {
			return err
		}
		if _, err := io.Copy(out, in); err != nil {
			return err
		}
	}
}
