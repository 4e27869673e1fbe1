package sandbox

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/stall"
)

// Sandbox is a running container. It ends with the process that started it.
type Sandbox struct {
	// Unenforced names the limits of the Spec that this host cannot enforce.
	Unenforced []string

	engine    *engine.Engine
	spec      Spec
	container *Container
	guest     *guestConn
	busy      bool // a command was started, and its end has not been seen

	removeScratch func()
	// stopFollowing has a function for each overlay that is shown the host's edits.
	stopFollowing []func()

	memoryCgroup string // the container's cgroup directory, or "" if that does not limit memory
	oomKills     int    // how many processes the kernel had killed when the last command ended
	outOfMemory  bool
}

// Start starts a container and verifies it. Nothing but the guest runs in it yet.
func Start(ctx context.Context, e *engine.Engine, spec Spec) (*Sandbox, error) {
	if err := spec.checkOverlays(); err != nil {
		return nil, err
	}
	s := &Sandbox{engine: e, spec: spec, removeScratch: func() {}}
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.removeScratch = s.scratchRemover()
	if err := s.followHostEdits(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	cgroup := filepath.Join(engine.CgroupRoot, cgroupOf(s.container.first.pid))
	s.Unenforced = spec.Limits.unenforced(cgroup, RlimitPerNamespace())
	if spec.Limits.Memory > 0 && !slices.Contains(s.Unenforced, "memory") {
		s.memoryCgroup = cgroup
	}
	return s, nil
}

func (s *Sandbox) start(ctx context.Context) error {
	if err := s.makeDirs(); err != nil {
		return err
	}
	if err := s.writeFiles(); err != nil {
		return err
	}
	s.spec.Etc, s.spec.HomeLoans = nil, nil // they are large, and a lane may run for hours
	err := s.startContainer(ctx)
	if !errors.Is(err, errGuestLeft) {
		return err
	}
	// The kernel does not mount a volatile overlay on the same scratch space twice.
	if err := RemoveAll(s.engine, s.spec.overlayDir()); err != nil {
		return err
	}
	return s.startContainer(ctx)
}

func (s *Sandbox) startContainer(ctx context.Context) (err error) {
	if err := s.prepareOverlays(); err != nil {
		return err
	}
	launch := Launch{Title: "the sandbox", Spec: s.spec.container(s.engine), connectGuest: s.connectGuest}
	s.container, err = StartContainer(ctx, s.engine, launch)
	return err
}

// makeDirs makes the host directories that the container mounts.
func (s *Sandbox) makeDirs() error {
	for _, dir := range []string{s.spec.Home, s.spec.controlDir()} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := s.engine.Chown(dir); err != nil {
			return err
		}
	}
	// The caller, who may be root, writes files in etc, so the engine's account must not own it.
	return os.MkdirAll(s.spec.etcDir(), 0o755)
}

// writeFiles writes the files that the container is to find in etc and HOME.
func (s *Sandbox) writeFiles() error {
	for target, text := range s.spec.systemFiles() {
		mode := os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") { // a script, such as the one that starts an agent on Node
			mode = 0o755
		}
		if err := os.WriteFile(s.spec.systemFileSource(target), []byte(text), mode); err != nil {
			return err
		}
	}
	for name, data := range s.spec.Etc {
		if err := os.WriteFile(filepath.Join(s.spec.etcDir(), name), data, 0o644); err != nil {
			return err
		}
	}
	return s.fillHome()
}

// Close calls End, and then RemoveFiles.
func (s *Sandbox) Close() error {
	if err := s.End(); err != nil {
		return err
	}
	return s.RemoveFiles()
}

// End ends the container. Once it returns nil, no process of it is left, and
// HOME is without the mount points and the files that were lent to it.
func (s *Sandbox) End() error {
	for _, stop := range s.stopFollowing {
		stop()
	}
	if s.guest != nil {
		defer s.guest.conn.Close()
	}
	if s.container != nil {
		if err := s.endContainer(); err != nil {
			return err
		}
	}
	return s.home().TakeBack()
}

// RemoveFiles removes the sandbox's scratch space. Call it only after End has succeeded.
func (s *Sandbox) RemoveFiles() error {
	s.removeScratch()
	return RemoveAll(s.engine, s.spec.Dir)
}

func (s *Sandbox) endContainer() error {
	defer s.container.Close()
	removesItself := s.container.first.hasMonitor()
	if err := s.container.first.kill(); err != nil {
		return err
	}
	if removesItself {
		return nil
	}
	// Nothing runs in the container any more, so a failure here must not cost the lane its verdict.
	if err := s.container.remove(context.Background()); err != nil {
		stall.Say("the ended container %.12s is left for laneward gc: %v", s.container.id, err)
	}
	return nil
}

// RemoveAll removes a directory that containers have written to, without sudo.
func RemoveAll(e *engine.Engine, dir string) error {
	if dirtree.RemoveAll(dir) == nil {
		return nil
	}
	// An overlay leaves files that belong to the container's root user. On the host
	// that is a subordinate id, whose files only Podman's user namespace can remove.
	ctx, cancel := stall.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	return e.Run(ctx, nil, io.Discard, "unshare", "rm", "-rf", "--", dir)
}

// OwnerOf returns the owner of a sandbox that has those labels.
func OwnerOf(labels map[string]string) Owner {
	return Owner{Home: labels[labelHome], Lane: labels[labelLane]}
}

// Prune removes the sandboxes of the state directory home for whose lane
// shouldRemove is true, and returns their names. It carries on past a failure.
func Prune(ctx context.Context, e *engine.Engine, home string, shouldRemove func(lane string) bool) ([]string, error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	containers, err := client.Containers(ctx, labelHome+"="+home)
	var removed []string
	for _, c := range containers {
		if c.Labels[labelHome] == home && shouldRemove(c.Labels[labelLane]) {
			err = errors.Join(err, client.Remove(ctx, c.ID))
			removed = append(removed, c.Names...)
		}
	}
	return removed, err
}
