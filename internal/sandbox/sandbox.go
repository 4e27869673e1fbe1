package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
)

// Sandbox is a running container. It ends with the process that started it.
type Sandbox struct {
	// Unenforced names the limits of the Spec that this host cannot enforce.
	Unenforced []string

	engine *engine.Engine
	spec   Spec
	id     string // the container's, once it is verified
	guest  *guestConn
	busy   bool // a command was started, and its end not seen

	memoryCgroup string // "" unless it limits the container's memory
	kills        int    // for lack of memory, up to the end of the last command
	outOfMemory  bool
}

// errGuestLeft says that the guest no longer listened when we came to connect. It
// waits only for a while, which passes if we are suspended at that moment.
var errGuestLeft = errors.New("the sandbox's guest ended before it was reached")

// Start creates a container and verifies it. Nothing but the guest runs in it yet.
func Start(ctx context.Context, e *engine.Engine, spec Spec) (*Sandbox, error) {
	if err := spec.checkOverlay(); err != nil {
		return nil, err
	}
	s := &Sandbox{engine: e, spec: spec}
	err := s.makeDirs()
	if err == nil {
		err = s.start(ctx)
	}
	if errors.Is(err, errGuestLeft) {
		err = s.start(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	cgroup := filepath.Join(engine.CgroupRoot, cgroupOf(s.guest.pid))
	s.Unenforced = spec.Limits.unenforced(cgroup, RlimitPerNamespace())
	if spec.Limits.Memory > 0 && !slices.Contains(s.Unenforced, "memory") {
		s.memoryCgroup = cgroup
	}
	return s, nil
}

func (s *Sandbox) makeDirs() error {
	for _, dir := range []string{s.spec.Home, s.spec.controlDir(), s.spec.overlayDir(), s.spec.etcDir()} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		// Root goes on to write in etc, so that stays its own.
		if dir != s.spec.etcDir() {
			if err := s.engine.Own(dir); err != nil {
				return err
			}
		}
	}
	var err error
	for name, text := range standardEtc {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.spec.etcDir(), name), []byte(text), 0o644))
	}
	for name, data := range s.spec.Etc {
		err = errors.Join(err, os.WriteFile(filepath.Join(s.spec.etcDir(), name), data, 0o644))
	}
	for name, text := range s.spec.HomeFiles {
		err = errors.Join(err, s.putInHome(name, text))
	}
	return err
}

// putInHome replaces a file of HOME, where an earlier container may have left anything.
func (s *Sandbox) putInHome(name, text string) error {
	home, err := os.OpenRoot(s.spec.Home)
	if err != nil {
		return err
	}
	defer home.Close()
	if home.MkdirAll(filepath.Dir(name), 0o755) != nil || home.RemoveAll(name) != nil {
		return nil // the lane has put something in the way, and does without
	}
	err = home.WriteFile(name, []byte(text), 0o644)
	for ; name != "." && s.engine.ServiceAccount; name = filepath.Dir(name) {
		err = errors.Join(err, home.Lchown(name, s.engine.UID, s.engine.GID))
	}
	return err
}

func (s *Sandbox) start(ctx context.Context) (err error) {
	client, err := s.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()

	// The engine finishes a request that we abandon, so see each one through.
	steady := context.WithoutCancel(ctx)
	id, err := client.Create(ctx, s.spec.container(s.engine))
	if err != nil {
		return engineFailure("cannot create the sandbox", err)
	}
	defer func() {
		if err == nil {
			return
		}
		// An engine that is stuck need not be reported twice.
		if removeErr := client.Remove(steady, id); !errors.Is(removeErr, engine.ErrStuck) {
			err = errors.Join(err, removeErr)
		}
	}()
	if err := client.Start(steady, id); err != nil {
		return engineFailure("cannot start the sandbox", err)
	}
	s.guest, err = dialGuest(ctx, s.spec.controlDir(), s.engine.UID)
	if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(filepath.Join(s.spec.controlDir(), layout.ControlSocket)) // or the next try fails as well
		return errGuestLeft
	}
	if err != nil {
		return fmt.Errorf("cannot reach the sandbox's guest: %w", err)
	}
	if err := s.spec.verify(s.guest.pid, id); err != nil {
		return fault.Host("the sandbox is not as planned: %w", err).Hint("mount only at paths that are not links in the image; and look for volumes, devices or a seccomp_profile in Podman's containers.conf")
	}
	s.id = id
	return nil
}

func engineFailure(what string, err error) error {
	return fault.Host("%s: %w", what, err).Hint("%s", cmp.Or(fault.HintOf(err), "laneward doctor"))
}

// Close ends the container. Once it returns nil, no process of it is left.
func (s *Sandbox) Close() error {
	if s.guest != nil {
		orphaned := s.id != "" && !s.guest.monitored()
		if err := s.guest.kill(); err != nil {
			return err
		}
		if orphaned {
			// Nothing runs in it any more, so a failure here costs nobody a verdict.
			if err := s.remove(); err != nil {
				stall.Say("the ended container %.12s is left for laneward gc: %v", s.id, err)
			}
		}
	}
	return RemoveAll(s.engine, s.spec.Dir)
}

// remove removes a container of whose end Podman would not hear.
func (s *Sandbox) remove() error {
	ctx := context.Background()
	client, err := s.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Remove(ctx, s.id)
}

// RemoveAll removes a directory that containers have written to, without sudo.
func RemoveAll(e *engine.Engine, dir string) error {
	if dirtree.RemoveAll(dir) == nil {
		return nil
	}
	// An overlay leaves files of the container's root, a subordinate id.
	ctx, cancel := stall.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	return e.Run(ctx, nil, io.Discard, "unshare", "rm", "-rf", "--", dir)
}

// Prune removes the containers of one state directory whose lane doomed
// picks, and returns their names.
func Prune(ctx context.Context, e *engine.Engine, home string, doomed func(lane string) bool) ([]string, error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	containers, err := client.Containers(ctx, labelHome+"="+home)
	var removed []string
	for _, c := range containers {
		if c.Labels[labelHome] == home && doomed(c.Labels[labelLane]) {
			err = errors.Join(err, client.Remove(ctx, c.ID))
			removed = append(removed, c.Names...)
		}
	}
	return removed, err
}
