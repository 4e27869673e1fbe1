package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox/hostedits"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	// overlayPunctuation has a meaning in an overlay's options, and nothing on the way to the kernel escapes it.
	overlayPunctuation = `,:\"`
	// maxOverlayOptions leaves room in the kernel's one page for an SELinux label.
	maxOverlayOptions = 3900
)

// CanOverlay reports whether the directories beneath dir can be part of a Mount that has Layers.
func CanOverlay(dir string) bool { return overlayObstacle(dir) == "" }

// unfitFileSystems are those to which the kernel lets no overlay write.
var unfitFileSystems = map[uint32]string{
	unix.OVERLAYFS_SUPER_MAGIC: "an overlay", unix.NFS_SUPER_MAGIC: "NFS", unix.ECRYPTFS_SUPER_MAGIC: "eCryptfs",
	unix.CIFS_SUPER_MAGIC: "SMB", unix.SMB2_SUPER_MAGIC: "SMB", unix.V9FS_MAGIC: "9p",
}

// overlayObstacle says why no overlay can be made in dir, which need not exist yet. It returns "" if one can.
func overlayObstacle(dir string) string {
	if at := strings.IndexAny(dir, overlayPunctuation); at >= 0 {
		return fmt.Sprintf("holds %q", dir[at])
	}
	var system unix.Statfs_t
	for unix.Statfs(dir, &system) != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	if name, isUnfit := unfitFileSystems[uint32(system.Type)]; isUnfit {
		return "is on " + name
	}
	return ""
}

// overlayDir holds the kernel's scratch space for each overlay.
func (s *Spec) overlayDir() string { return filepath.Join(s.Dir, "overlay") }

// overlayScratch is the scratch space for the i'th of hostMounts.
func (s *Spec) overlayScratch(i int) string { return filepath.Join(s.overlayDir(), strconv.Itoa(i)) }

// layerLinks returns a path for each layer of the i'th of hostMounts, at which there is
// a symbolic link to it. Those are much shorter than the layers' own.
func (s *Spec) layerLinks(i int, m Mount) (links []string) {
	for j := range m.Layers {
		links = append(links, filepath.Join(s.overlayDir(), fmt.Sprintf("%d.%d", i, j)))
	}
	return links
}

// prepareOverlays makes each overlay's scratch space and links.
func (s *Sandbox) prepareOverlays() error {
	for i, m := range s.spec.hostMounts() {
		if len(m.Layers) == 0 {
			continue
		}
		if err := os.MkdirAll(s.spec.overlayScratch(i), 0o755); err != nil {
			return err
		}
		if err := s.engine.Chown(s.spec.overlayScratch(i)); err != nil {
			return err
		}
		for j, link := range s.spec.layerLinks(i, m) {
			if err := os.Symlink(m.Layers[j], link); err != nil {
				return err
			}
		}
	}
	return nil
}

// overlay describes the i'th of hostMounts, which has layers, to the OCI runtime. Podman's
// own overlay volumes take only one layer.
func (s *Spec) overlay(i int, m Mount) specs.Mount {
	// Without an index the kernel lets a directory lie over other layers the next time.
	options := []string{"nosuid", "nodev", "userxattr", "index=off", "xino=off"}
	layers := strings.Join(s.layerLinks(i, m), ":")
	if m.Writable {
		// Unless it is volatile, unmounting an overlay syncs the whole disk. Laneward flushes what must last.
		options = append(options, "volatile", "lowerdir="+layers, "upperdir="+m.Source, "workdir="+s.overlayScratch(i))
	} else {
		options = append(options, "ro", "lowerdir="+m.Source+":"+layers)
	}
	return specs.Mount{Type: "overlay", Source: "overlay", Destination: m.Target, Options: options}
}

// checkOverlays refuses the overlays that the kernel would refuse or misread.
func (s *Spec) checkOverlays() error {
	for i, m := range s.hostMounts() {
		if len(m.Layers) == 0 {
			continue
		}
		for _, dir := range []string{m.Source, s.Dir} {
			if obstacle := overlayObstacle(dir); obstacle != "" {
				return fault.Host("shared dependencies cannot be mounted, because the path %s %s", dir, obstacle).
					Hint("set LANEWARD_HOME to a directory on a local disk, whose path has no comma, colon, backslash or double quote")
			}
		}
		if len(strings.Join(s.overlay(i, m).Options, ",")) > maxOverlayOptions {
			return fault.Host("shared dependencies cannot be mounted, because the paths of their %d layers are too long together", len(m.Layers)).
				Hint("join some install steps, or set LANEWARD_HOME to a directory with a shorter path")
		}
	}
	return nil
}

// followHostEdits keeps each overlay up to date whose directory the host may change.
func (s *Sandbox) followHostEdits() error {
	for _, m := range s.spec.Mounts {
		if len(m.Layers) == 0 || !m.HostEdits {
			continue
		}
		stop, err := hostedits.Follow(hostedits.Overlay{
			Dir: m.Source, Layers: m.Layers, ReadOnly: !m.Writable, Warn: s.spec.Warn,
			Mounted: s.container.first.procPath("root", m.Target), UserNamespace: s.container.first.procPath("ns", "user"),
		})
		if err != nil {
			return fmt.Errorf("cannot watch %s for edits: %w", m.Source, err)
		}
		s.stopFollowing = append(s.stopFollowing, stop)
	}
	if len(s.stopFollowing) > 0 && s.container.Ended() {
		return ErrNotRunning // what was opened may have been another process's
	}
	return nil
}

// scratchRemover returns a function that removes the overlays' scratch space once the
// container has ended. Call it while the container runs.
//
// That space belongs to the container's root, which is a subordinate id. Entering the
// container's user namespace takes a fiftieth of the time of `podman unshare`, which
// RemoveAll uses for whatever this leaves.
func (s *Sandbox) scratchRemover() (remove func()) {
	userNamespace, err := os.Open(s.container.first.procPath("ns", "user"))
	if err != nil {
		return func() {}
	}
	return func() {
		defer userNamespace.Close()
		if dirtree.RemoveAll(s.spec.overlayDir()) == nil {
			return
		}
		cmd := exec.Command("nsenter", "--user=/proc/self/fd/3", "rm", "-rf", "--", s.spec.overlayDir())
		cmd.ExtraFiles = []*os.File{userNamespace}
		_ = cmd.Run()
	}
}
