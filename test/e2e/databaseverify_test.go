package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/util/fault"
)

// These tests set this process's environment, so they do not run in parallel.

func TestDatabaseIsRefusedWithAVolumeFromContainersConf(t *testing.T) {
	s := newServer(t)
	s.query("CREATE TABLE kept AS SELECT 'committed'")
	check(t, s.Release())

	t.Run("with the volume", func(t *testing.T) {
		addVolume := useOwnContainersConf(t, s.Engine)
		addVolume()
		useOwnAPIService(t, s.Engine)
		testServer{s.Server, s.Login, t}.mustBeRefused(server.API)
	})
	t.Run("without it", func(t *testing.T) {
		useOwnContainersConf(t, s.Engine)
		useOwnAPIService(t, s.Engine)
		if got := (testServer{s.Server, s.Login, t}).query("TABLE kept"); got != "committed" {
			t.Errorf("the table holds %q", got)
		}
		check(t, s.Release())
	})
}

func TestSystemdQuadletDatabaseIsVerifiedAtEachRestart(t *testing.T) {
	s := newServer(t)
	// This also starts the shared API service, before it could inherit the test's containers.conf.
	check(t, s.Prepare(t.Context()))

	t.Run("with the volume", func(t *testing.T) {
		s := testServer{s.Server, s.Login, t}
		addVolume := useOwnContainersConf(t, s.Engine)
		s.query("CREATE TABLE kept AS SELECT 'committed'")
		service := s.containers(`{{index .Labels "PODMAN_SYSTEMD_UNIT"}}`)

		addVolume()
		check(t, os.Remove(filepath.Join(s.Dir, "run/log")))
		s.kill()
		(&world{t: t}).eventually("the restarted unit is stopped", func() bool {
			state, err := s.Engine.Systemctl(t.Context(), "show", "--value", "--property=ActiveState", service)
			check(t, err)
			return state == "inactive"
		})
		s.mustNotHaveRun()
		s.mustBeRefused(server.Quadlet)
	})
	if got := s.query("TABLE kept"); got != "committed" {
		t.Errorf("without the volume, the table holds %q", got)
	}
}

// mustBeRefused fails the test unless a connection is refused for the volume that useOwnContainersConf adds.
func (s testServer) mustBeRefused(way string) {
	s.t.Helper()
	_, err := s.connect(s.t.Context())
	const message = "the database did not start: its container is not as planned: /mnt is mounted, and is not in the plan"
	if !errors.Is(err, sandbox.ErrNotAsPlanned) || !strings.Contains(err.Error(), message) || !strings.Contains(fault.HintOf(err), "containers.conf") {
		s.t.Errorf("%v; hint: %s", err, fault.HintOf(err))
	}
	if got := s.Status(); got != (server.Status{StartedBy: way}) {
		s.t.Errorf("after the refusal: %+v", got)
	}
	s.mustNotHaveRun()
}

// mustNotHaveRun goes by the log, which the container's script opens before it does anything else.
func (s testServer) mustNotHaveRun() {
	s.t.Helper()
	if exists(s.Dir, "run/log") {
		s.t.Error("the script went on in a container that was refused")
	}
	if left := s.containers("{{.Names}}"); left != "" {
		s.t.Errorf("%s is left", left)
	}
}

// useOwnContainersConf gives each Podman that starts during the test a copy of the
// account's containers.conf. addVolume makes the copy mount a directory of the test's at /mnt.
func useOwnContainersConf(t *testing.T, e *engine.Engine) (addVolume func()) {
	if e.ServiceAccount {
		t.Skip("root's environment does not reach the engine")
	}
	original, err := os.ReadFile(cmp.Or(os.Getenv("CONTAINERS_CONF"), filepath.Join(e.ConfigHome(), "containers/containers.conf")))
	if !errors.Is(err, os.ErrNotExist) {
		check(t, err)
	}
	path := filepath.Join(t.TempDir(), "containers.conf")
	check(t, os.WriteFile(path, original, 0o644))
	t.Setenv("CONTAINERS_CONF", path)
	return func() {
		before, after, _ := strings.Cut(string(original), "[containers]")
		changed := fmt.Sprintf("%s\n[containers]\nvolumes = [%q]\n%s", before, t.TempDir()+":/mnt", after)
		check(t, os.WriteFile(path, []byte(changed), 0o644))
	}
}

// useOwnAPIService starts an API service for this test alone, since a service reads
// containers.conf only when it starts. Laneward gets a runtime directory with no
// service and no systemd in it. Podman keeps its own, and so has the same images.
func useOwnAPIService(t *testing.T, e *engine.Engine) {
	usual, err := e.Command(t.Context())
	check(t, err)
	restore := "unset XDG_RUNTIME_DIR"
	for _, entry := range usual.Env {
		if dir, ok := strings.CutPrefix(entry, "XDG_RUNTIME_DIR="); ok {
			restore = fmt.Sprintf("XDG_RUNTIME_DIR='%s'", dir)
		}
	}
	realPodman, err := exec.LookPath("podman")
	check(t, err)
	dir, err := os.MkdirTemp("/tmp", "laneward-run-") // short enough for a socket
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	wrapper := fmt.Sprintf("#!/bin/sh\n%s\nexec '%s' \"$@\"\n", restore, realPodman)
	check(t, os.WriteFile(filepath.Join(dir, "podman"), []byte(wrapper), 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	t.Setenv("XDG_RUNTIME_DIR", dir)

	client, err := e.Connect(t.Context())
	check(t, err)
	client.Close()
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(dir, "laneward/engine/podman.sock")})
	check(t, err)
	defer conn.Close()
	service, err := engine.PeerOf(conn)
	check(t, err)
	t.Cleanup(func() { check(t, syscall.Kill(int(service.Pid), syscall.SIGTERM)) })
}
