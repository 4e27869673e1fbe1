package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/roots"
)

// An outpost is a container behind a gate that holds nothing of a lane's or the person's.
type outpost struct {
	*sandbox.Sandbox
	image  *engine.Image
	env    []string
	detach func()
	slot   *flock.Flock
}

type outpostSpec struct {
	role string
	// base is an image, or "" for the default one.
	base   string
	gate   *netgate.Gate
	limits sandbox.Limits
	// files are shown read-only, each in a directory of its own, by path.
	files map[string][]byte
}

func (r *Runner) startOutpost(ctx context.Context, want outpostSpec) (_ *outpost, err error) {
	e, err := r.engine()
	if err != nil {
		return nil, err
	}
	o := new(outpost)
	if o.image, err = r.images(e, "").Lane(ctx, image.Recipe{Base: want.base}); err != nil {
		return nil, err
	}
	owner := "_" + want.role // no lane has such an id
	if o.slot, err = r.takeSlot(owner); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			o.slot.Close()
		}
	}()
	dir := filepath.Join(r.dirs.Data, "outposts", filepath.Base(o.slot.Path()))
	if err := errors.Join(os.MkdirAll(r.dirs.Data, 0o755), sandbox.RemoveAll(e, dir)); err != nil {
		return nil, err
	}
	spec := sandbox.Spec{
		Owner: sandbox.Owner{Home: r.dirs.ID(), Lane: owner}, Image: o.image.ID, Limits: want.limits,
		Dir: dir, Home: filepath.Join(dir, "home"),
	}
	for path, data := range want.files {
		source := filepath.Join(dir, "files", filepath.Dir(path))
		if err := errors.Join(os.MkdirAll(source, 0o755), os.WriteFile(filepath.Join(source, filepath.Base(path)), data, 0o644)); err != nil {
			return nil, err
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: source, Target: filepath.Dir(path)})
	}
	// Without NO_PROXY, since localhost in a call means the host's, if that is allowed.
	o.env = slices.DeleteFunc((&plan{image: o.image}).environment("", nil), func(entry string) bool {
		return strings.HasPrefix(strings.ToUpper(entry), "NO_PROXY=")
	})
	if trusted := roots.Host(); trusted != nil {
		spec.Etc = map[string][]byte{layout.CABundle: trusted}
		o.env = overlay(o.env, roots.Env(filepath.Join(layout.Etc, layout.CABundle)))
	}
	if o.Sandbox, err = sandbox.Start(ctx, e, spec); err != nil {
		return nil, err
	}
	if o.detach, err = want.gate.Attach(netgate.Inside{Proxy: layout.ProxyAddress, Listen: o.Listen, ListenPacket: o.ListenPacket}); err != nil {
		return nil, errors.Join(err, o.Close())
	}
	return o, nil
}

// takeSlot locks the first name that is free. Names are used again, so what a
// killed process left under one is cleared by the next.
func (r *Runner) takeSlot(owner string) (*flock.Flock, error) {
	for n := 0; ; n++ {
		slot := r.lockOf(fmt.Sprintf("%s.%d", owner, n))
		if locked, err := slot.TryLock(); locked || err != nil {
			return slot, err
		}
	}
}

func (o *outpost) close() error {
	defer o.slot.Close()
	defer o.detach()
	return o.Close()
}
