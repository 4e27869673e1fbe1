package config

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/distribution/reference"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// Image says what a lane's image is made from.
type Image struct {
	Base string
	Build
	// Packages are distribution packages, sorted, which are added to what the others give.
	Packages []string
}

// Build says how a Containerfile is built.
type Build struct {
	Containerfile string // absolute; its directory is the build context
	Args          map[string]string
	Target        string // the stage to build, if not the last
}

// Limits on image.packages and image.args.
const (
	maxPackages  = 200
	maxArgs      = 100
	maxArgLength = 4096
)

var (
	// A name that ends in "-" would tell apt to remove the package.
	packageName = lazyregexp.New(`^[A-Za-z0-9]([A-Za-z0-9+._-]{0,98}[A-Za-z0-9+])?$`)
	packageFile = lazyregexp.New(`\.(deb|rpm|apk)$`)
	argName     = lazyregexp.New(`^[A-Za-z_][A-Za-z0-9_]{0,99}$`)
	stageName   = lazyregexp.New(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$`)
)

// localTransport matches the prefixes that make Podman read an image from the
// host. The reference grammar lets them through: "oci:layout" looks like NAME:TAG.
var localTransport = lazyregexp.New(`^(atomic|containers-storage|dir|docker-archive|docker-daemon|oci|oci-archive|ostree|sif|tarball):`)

// IsPlainImage reports whether name has the form [REGISTRY/]NAME[:TAG][@DIGEST].
// Such a name cannot refer to a file or directory of the host.
func IsPlainImage(name string) bool {
	_, err := reference.Parse(name)
	return err == nil && !localTransport.MatchString(name)
}

// parseImage checks the name of an image. It keeps a repository from naming the
// host's files as its image. It does not limit which registry the image comes from.
func (l *loader) parseImage(s string) (string, error) {
	s = strings.TrimSpace(s)
	if s == "" || l.inProject && !IsPlainImage(s) {
		return "", fault.Input("%.80q is not a plain image reference", s).Hint("write [REGISTRY/]NAME[:TAG], as in node:22")
	}
	return s, nil
}

// CheckPackages refuses all but plain names of packages: no option, version, pattern, file or URL.
func CheckPackages(names ...string) error {
	if len(names) > maxPackages {
		return fault.Input("there are more than %d packages", maxPackages).Hint("use image.containerfile for so many")
	}
	for _, name := range names {
		if !packageName.MatchString(name) || packageFile.MatchString(name) {
			return fault.Input("%.80q is not a plain package name", name).
				Hint(`give each name by itself, as in ["gcc", "libpq-dev"]; for a version or a file, use image.containerfile`)
		}
	}
	return nil
}

// Check refuses arguments or a target that podman build would read as something else.
func (b Build) Check() error {
	if b.Target != "" && !stageName.MatchString(b.Target) {
		return fault.Input("%.80q is not the name of a stage", b.Target).Hint("give the NAME of a line FROM IMAGE AS NAME")
	}
	if len(b.Args) > maxArgs {
		return fault.Input("there are more than %d arguments", maxArgs)
	}
	for name, value := range b.Args {
		if !argName.MatchString(name) {
			return fault.Input("%.80q is not the name of an argument", name).Hint("a name has only letters, digits and _")
		}
		if len(value) > maxArgLength || strings.ContainsRune(value, 0) {
			return fault.Input("the value of %s is over %d bytes, or holds a NUL", name, maxArgLength)
		}
	}
	return nil
}

// optionsDigest identifies the arguments and the target. It is "" if there are none.
func (b Build) optionsDigest() string {
	if len(b.Args) == 0 && b.Target == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", b.Args, b.Target)))
}

// readPackages adds a layer's packages to those of earlier layers.
func readPackages(l *loader, n *jsondoc.Node) error {
	err := n.AppendStrings(&l.Image.Packages, func(s string) (string, error) { return s, CheckPackages(s) })
	if err != nil {
		return err
	}
	l.Image.Packages = lists.SortedSet(l.Image.Packages)
	return placeError(n, CheckPackages(l.Image.Packages...))
}

// buildFor returns the Build that the key n belongs to. That of a project file is
// apart from the person's, so a repository cannot steer the person's Containerfile.
func (l *loader) buildFor(n *jsondoc.Node) (*Build, error) {
	build := &l.Image.Build
	if l.inProject {
		build = &l.request.build
	}
	if build.Containerfile == "" {
		return nil, n.Errorf("goes with image.containerfile, which is not set")
	}
	return build, nil
}

func readBuildArgs(l *loader, n *jsondoc.Node) error {
	if !n.IsObject() {
		return n.MustBe("an object").Hint(`write it as {"VARIANT": "22"}`)
	}
	if len(n.Children) == 0 {
		return nil
	}
	build, err := l.buildFor(n)
	if err != nil {
		return err
	}
	build.Args = map[string]string{}
	for _, arg := range n.Children {
		build.Args[arg.Name], err = jsondoc.ParseString(arg.NumberAsString(), verbatim)
		if err != nil {
			return err
		}
	}
	return placeError(n, build.Check())
}

func readBuildTarget(l *loader, n *jsondoc.Node) error {
	build, err := l.buildFor(n)
	if err != nil {
		return err
	}
	if build.Target, err = jsondoc.ParseString(n, verbatim); err != nil {
		return err
	}
	return placeError(n, build.Check())
}

func verbatim(s string) (string, error) { return s, nil }

// placeError gives err, which may be nil, the position of n.
func placeError(n *jsondoc.Node, err error) error {
	if err == nil {
		return nil
	}
	return n.Errorf("%w", err).Hint("%s", fault.HintOf(err))
}
