// Package sandbox runs commands in a rootless container that has no network,
// no capabilities and nothing of the host but what its Spec mounts.
//
// Call Start for a Sandbox, Run for each command, and then Close. A service such
// as a database, which runs a program of its own, calls StartContainer instead.
// Start calls that too, so every container is verified in the same way.
package sandbox

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/homeloan"
)

// The labels that mark a container as ours. We remove no container without them.
const (
	labelHome = "dev.laneward.home"
	labelLane = "dev.laneward.lane"
)

// Owner names the state directory and the lane that a container belongs to.
type Owner struct {
	// Home identifies the state directory, since several may share an engine.
	Home string
	Lane string
}

// Spec describes one container.
type Spec struct {
	Owner Owner
	// Image is the id of a lane image.
	Image string
	// Dir is scratch space, which the sandbox makes and removes.
	Dir string
	// Home is the host directory that keeps what is written to HOME. HomeLayers are as in a Mount.
	Home       string
	HomeLayers []string
	// HomeFiles are put in HOME before the container starts, by path.
	HomeFiles map[string]string
	// HomeLoans are in HOME only while the container runs.
	HomeLoans []homeloan.Item
	// HomeLedger is as in homeloan.Home. Set it if Home is used again after a kill; the default is in Dir.
	HomeLedger string
	// SystemFiles are mounted read-only over the image, by absolute path.
	SystemFiles map[string]string
	// Hosts are further names of 127.0.0.1.
	Hosts  []string
	Mounts []Mount
	// Etc holds the files of the read-only layout.Etc.
	Etc    map[string][]byte
	Limits Limits
	// Warn tells the person of trouble while the container runs. A Mount with HostEdits needs it.
	Warn func(format string, args ...any)
}

// Mount makes a host path visible in the container.
type Mount struct {
	Source, Target string
	Writable       bool
	// Layers are directories whose files show where Source has none, the uppermost
	// first. The container cannot change them: what it writes goes to Source.
	Layers []string
	// HostEdits says that the host may change Source while the container runs. With Layers, it takes work to show that.
	HostEdits bool
	// KeepLabel marks a path that is the person's own, whose SELinux label must not change.
	KeepLabel bool
}

// HostsFile returns the text of an /etc/hosts in which a container's own name and others lead to 127.0.0.1.
func HostsFile(hostname string, others []string) string {
	text := "127.0.0.1 localhost " + hostname + "\n::1 localhost\n"
	for _, name := range others {
		text += "127.0.0.1 " + name + "\n"
	}
	return text
}

func (s *Spec) controlDir() string { return filepath.Join(s.Dir, "control") }
func (s *Spec) etcDir() string     { return filepath.Join(s.Dir, "etc") }

// systemFiles returns the text of each file that is mounted over the image, by its path there.
func (s *Spec) systemFiles() map[string]string {
	// Podman would derive these two from the host's.
	files := map[string]string{"/etc/hosts": HostsFile("lane", s.Hosts), "/etc/resolv.conf": "nameserver 127.0.0.1\n"}
	maps.Copy(files, s.SystemFiles)
	return files
}

// systemFileSource returns the host file that is mounted at target.
func (s *Spec) systemFileSource(target string) string {
	return filepath.Join(s.etcDir(), url.PathEscape(strings.TrimPrefix(target, "/etc/")))
}

// hostMounts lists every host path that the container is meant to see.
func (s *Spec) hostMounts() []Mount {
	mounts := append(slices.Clone(s.Mounts),
		Mount{Source: s.Home, Target: layout.Home, Writable: true, Layers: s.HomeLayers},
		Mount{Source: s.controlDir(), Target: layout.ControlDir, Writable: true},
		Mount{Source: s.etcDir(), Target: layout.Etc})
	for target := range s.systemFiles() {
		mounts = append(mounts, Mount{Source: s.systemFileSource(target), Target: target})
	}
	return mounts
}

// container returns all that the engine is asked for, and all that the container is verified against.
func (s *Spec) container(e *engine.Engine) *engine.Container {
	private := engine.Namespace{Mode: "private"}
	c := &engine.Container{
		Name:       fmt.Sprintf("laneward-%s-%s", s.Owner.Lane, strings.ToLower(rand.Text()[:8])),
		Image:      s.Image,
		Labels:     map[string]string{labelHome: s.Owner.Home, labelLane: s.Owner.Lane},
		Entrypoint: []string{layout.Guest},
		Command:    []string{"init"},
		WorkDir:    "/",
		Hostname:   "lane",
		User:       fmt.Sprintf("%d:%d", e.UID, e.GID),
		Passwd:     "lane:*:$UID:$GID:lane:" + layout.Home + ":/bin/sh",
		Remove:     true, // Podman removes it when it ends, also if we were killed
		Volatile:   true, // as with --rm; without it, unmounting the image syncs the whole disk
		Systemd:    "false",
		SDNotify:   "ignore",

		UserNS: engine.Namespace{Mode: "keep-id"},
		NetNS:  engine.Namespace{Mode: "none"},
		PidNS:  private,
		IpcNS:  private,
		UtsNS:  private,

		CapDrop:         []string{"ALL"},
		NoNewPrivileges: true,
		Sysctl:          map[string]string{"net.ipv4.ip_unprivileged_port_start": "0"},
		ImageHosts:      true,
		ImageResolvConf: true,
		ReadOnly:        true,
		ReadWriteTmpfs:  true,
		ImageVolumes:    "ignore",
		ShmSize:         s.Limits.Memory, // like /tmp; Podman's 64 MB are too few for a browser

		Resources: s.Limits.Resources(e.Controllers()),
		Log:       engine.Log{Driver: "none"},
		Health:    engine.Health{Test: []string{"NONE"}},
		HealthLog: "local",
	}
	for _, dir := range layout.ScratchDirs {
		options := []string{"mode=1777", "exec", "nosuid", "nodev", "notmpcopyup"}
		if s.Limits.Memory > 0 {
			options = append(options, fmt.Sprintf("size=%d", s.Limits.Memory))
		}
		c.Mounts = append(c.Mounts, specs.Mount{Type: "tmpfs", Source: "tmpfs", Destination: dir, Options: options})
	}
	for i, m := range s.hostMounts() {
		if len(m.Layers) > 0 {
			c.Mounts = append(c.Mounts, s.overlay(i, m))
			continue
		}
		options := []string{"bind", "nosuid", "nodev"}
		if !m.Writable {
			options = append(options, "ro")
		}
		if !m.KeepLabel {
			options = append(options, "z")
		} else if !labelledForContainers(m.Source) {
			c.SELinux = []string{"disable"} // SELinux would deny it
		}
		c.Mounts = append(c.Mounts, specs.Mount{Type: "bind", Source: m.Source, Destination: m.Target, Options: options})
	}
	return c
}
