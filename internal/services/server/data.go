package server

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/dirtree"
)

// These two are as the unit file has them.
const (
	hostname  = "service"
	guestName = "laneward-guest"
)

// makeData replaces the data with a copy of prepared, or for "" with an empty directory.
// A copy must be on the disk before a lane relies on it, but can get there while the server
// starts. So the flush begins in the background, and the returned function waits for it.
func (s *Server) makeData(prepared string) (flush func() error, err error) {
	data := s.path(dataDir)
	if err := s.unmark(dataReadyMark); err != nil {
		return nil, err
	}
	if err := sandbox.RemoveAll(s.Engine, data); err != nil {
		return nil, err
	}
	if err := s.mark(needsMigrationMark); err != nil {
		return nil, err
	}
	if prepared == "" {
		err = os.Mkdir(data, 0o700)
	} else {
		err = dirtree.Copy(prepared, data)
	}
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(data, 0o700); err != nil {
		return nil, err
	}
	if err := s.Engine.ChownAll(data); err != nil {
		return nil, err
	}
	if s.program.OwnEntrypoint {
		err = s.mark(volatileMark)
	} else {
		err = s.unmark(volatileMark)
	}
	if err != nil || prepared == "" {
		return func() error { return nil }, err
	}
	result := make(chan error, 1)
	go func() { result <- dirtree.Flush(s.Dir) }()
	return func() error { return <-result }, nil
}

// markDataReady waits for makeData's flush, and then records that later starts may use the data.
func (s *Server) markDataReady(flush func() error) error {
	if err := flush(); err != nil {
		return err
	}
	if err := os.WriteFile(s.path(dataReadyMark), []byte(s.program.Login), 0o644); err != nil {
		return err
	}
	return syncDir(s.Dir)
}

// syncDir puts one directory's entries on the disk. dirtree.Flush would also
// wait for all that other lanes have written meanwhile.
func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// makeMounts makes what a container mounts besides the data: an empty run
// directory, and the guest with all that it needs to run argv.
func (s *Server) makeMounts(argv []string) error {
	files, err := s.etcFiles(argv)
	if err != nil {
		return err
	}
	for _, name := range []string{runDir, etcDir} {
		if err := sandbox.RemoveAll(s.Engine, s.path(name)); err != nil {
			return err
		}
		if err := os.Mkdir(s.path(name), 0o700); err != nil {
			return err
		}
	}
	for name, data := range files {
		path := filepath.Join(s.path(etcDir), name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
		// The server may be another user than the account, whatever the umask is.
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
	}
	if err := s.Engine.ChownAll(s.path(etcDir)); err != nil {
		return err
	}
	return s.Engine.Chown(s.path(runDir))
}

// etcFiles returns the content of etcDir, by name. The guest is copied, since the
// engine's account may be unable to reach it, and SELinux would relabel it.
func (s *Server) etcFiles(argv []string) (map[string][]byte, error) {
	guest, err := os.ReadFile(s.Guest)
	if err != nil {
		return nil, err
	}
	service := control.Service{Argv: argv, Env: s.program.Env, StopSignal: s.program.StopSignal}
	if s.program.OwnEntrypoint {
		service.Dir, service.User = s.image.Config.WorkingDir, s.image.Config.User
	}
	command, err := json.Marshal(service)
	files := map[string][]byte{guestName: guest, layout.ServiceCommand: command, "hosts": []byte(sandbox.HostsFile(hostname, s.Hosts))}
	for name, text := range s.program.Files {
		files[name] = []byte(text)
	}
	return files, err
}
