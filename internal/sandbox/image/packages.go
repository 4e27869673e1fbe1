package image

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/images"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/util/plain"
)

// A Gate opens a route to the package sources, from a build step that has no network.
type Gate func(inside *sandbox.Sandbox) (Route, error)

// A Route is an open Gate.
type Route struct {
	// Env leads programs to the gate, and Roots are the certificates that they must trust.
	Env   []string
	Roots []byte
	// Blocked describes what the gate has refused so far, and gives a fix. Both may be "".
	Blocked func() (what, fix string)
	Close   func() error
}

// The exit codes with which install.sh says that no package is to blame.
const (
	exitNoManager = 90
	exitNoIndex   = 91
	exitNoShell   = 127
)

var (
	errNoManager = errors.New("it has no shell, or none of apt, dnf and apk")
	errNoIndex   = errors.New("its package sources cannot be reached")
)

// packagesName returns the name of the image that adds packages to base.
func packagesName(base *engine.Image, packages []string) (string, error) {
	layer, err := fs.Sub(images.Files, "packages")
	if err != nil {
		return "", err
	}
	recipe, err := digest(layer)
	sorted := lists.SortedSet(packages)
	return bundledPrefix + "packages:" + hashTag(append(sorted, base.ID, recipe)...), err
}

// WithPackages returns base with one more layer, which holds r.Packages. base is
// the image that the rest of r gives.
func (b *Builder) WithPackages(ctx context.Context, base *engine.Image, r Recipe) (*engine.Image, error) {
	if len(r.Packages) == 0 {
		return base, nil
	}
	name, err := packagesName(base, r.Packages)
	if err != nil {
		return nil, err
	}
	return b.findOrCreate(ctx, name, func() error {
		b.Step("installing %s in the image; later lanes reuse that", plain.Some(r.Packages))
		defer b.heartbeat(ctx, "installing")()
		if err := b.checkBase(ctx, base, r); err != nil {
			return err
		}
		err := b.buildPackages(ctx, base, r, name)
		if r.IsDefault() && (errors.Is(err, errNoManager) || errors.Is(err, errNoIndex)) {
			// The host's own package manager may know a mirror, a proxy or a login that the gate does not.
			return b.bootstrapDefault(ctx, base, name, r.Packages)
		}
		return err
	})
}

// buildPackages builds the layer. The image's package manager may be hostile, so
// it runs with no network but the gate, and none of the host's variables or files.
func (b *Builder) buildPackages(ctx context.Context, base *engine.Image, r Recipe, name string) (err error) {
	dir, err := os.MkdirTemp("/var/tmp", "laneward-packages-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveAll(b.Engine, dir)) }()
	bin := filepath.Join(dir, "bin")
	if err := copyGuest(ctx, bin); err != nil {
		return err
	}
	step, err := sandbox.NewBuildStep(b.Engine, filepath.Join(dir, "step"))
	if err != nil {
		return err
	}
	if err := b.Engine.ChownAll(dir); err != nil {
		return err
	}
	layer, err := fs.Sub(images.Files, "packages")
	if err != nil {
		return err
	}

	building, buildEnded := context.WithCancel(ctx)
	defer buildEnded()
	built := make(chan error, 1)
	go func() {
		defer buildEnded()
		built <- b.buildIsolated(ctx, layer, nil, base, "--tag="+name, "--label="+labelPackagesBase+"="+base.ID,
			step.Volume(), "--volume="+bin+":"+layout.Bin+":ro,z")
	}()
	inside, err := step.Join(building)
	if err != nil {
		return cmp.Or(<-built, err)
	}
	installErr := b.install(ctx, inside, base, r)
	closeErr := inside.Close()
	return cmp.Or(installErr, <-built, closeErr)
}

// copyGuest makes the directory dir, with a copy of the guest.
func copyGuest(ctx context.Context, dir string) error {
	guest, err := readGuest()
	if err != nil {
		return err
	}
	binary, err := guest.checkedBinary(ctx)
	if err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, guestName), binary, 0o755)
}

// install runs install.sh in the build step, behind the gate.
func (b *Builder) install(ctx context.Context, inside *sandbox.Sandbox, base *engine.Image, r Recipe) (err error) {
	script, err := images.Files.ReadFile("packages/install.sh")
	if err != nil {
		return err
	}
	route, err := r.Gate(inside)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, route.Close()) }()

	// A package manager prints hundreds of lines, which would push Laneward's own off the screen.
	var output outputEnd
	code, err := inside.Run(ctx, sandbox.Command{
		Argv: append([]string{"/bin/sh", "-c", string(script), "install.sh"}, r.Packages...),
		Env: environ.Merge(base.Config.Env, route.Env, []string{
			"PATH=" + SystemPath, "HOME=/root", "LC_ALL=C", "APT_OPTIONS=" + aptDateOptions(ctx),
			namesVariable("dnf", r.Packages), namesVariable("apk", r.Packages),
		}),
		Dir: "/", Stdin: bytes.NewReader(route.Roots), Stdout: &output,
	})
	if err != nil || code == 0 {
		return err
	}

	fmt.Fprint(b.Output, output.lastLines())
	why := errors.New(cmp.Or(output.errors(), fmt.Sprintf("its package manager exited with %d", code)))
	hint := "use the names that the image's distribution has for its packages"
	switch code {
	case exitNoManager, exitNoShell:
		why, hint = errNoManager, "use another image, or remove image.packages"
	case exitNoIndex:
		why, hint = errNoIndex, "see that this host reaches them, or use image.containerfile"
	}
	if blocked, fix := route.Blocked(); blocked != "" {
		why = fmt.Errorf("%w; the gate refused %s", why, blocked)
		hint += "; if that host is needed: " + cmp.Or(fix, "see laneward net check")
	}
	return fault.Input("image.packages cannot be installed in %s: %w", r.title(), why).Hint("%s", hint)
}

// aptDateOptions returns the options with which the host's apt accepts an index that
// seems out of date. A host with a frozen mirror or a wrong clock needs them in the image too.
func aptDateOptions(ctx context.Context) string {
	var options []string
	for _, key := range []string{"Acquire::Check-Valid-Until", "Acquire::Check-Date"} {
		out, _ := exec.CommandContext(ctx, "apt-config", "shell", "value", key+"/b").Output() // a host without apt has none
		if strings.TrimSpace(string(out)) == "value='false'" {
			options = append(options, "-o", key+"=false")
		}
	}
	return strings.Join(options, " ")
}
