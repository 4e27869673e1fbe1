package toolhost

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
)

const (
	// SearchHost is the name under which tools reach the search server that Laneward runs.
	SearchHost    = "search.laneward.internal"
	searchAddress = SearchHost + ":80"
	// SearchCommand is the one argument with which this program must call ServeSearch.
	SearchCommand = "tool-search"
)

// searchSpec is all that decides a search server. Callers with equal specs share one.
type searchSpec struct {
	Image        string
	Port         uint16
	SettingsFile string
	Policy       netgate.Policy
}

// A searchServer is a SearXNG that a detached process holds, since it takes
// seconds to start and a caller may last for one search.
type searchServer struct {
	spec []byte
	// name is that of its lock, and of its socket in dir. The holder ends when the socket is removed.
	dir, name string
}

// searchServer returns nil unless the settings have Laneward run one.
func (h *Host) searchServer(settings config.Settings) *searchServer {
	s := settings.Search
	if s.Image == "" {
		return nil
	}
	policy := netgate.Policy{Allowed: s.AllowedDomains, Private: settings.PrivateDomains, MapHosts: settings.MapHosts}
	spec, _ := json.Marshal(searchSpec{s.Image, s.Port, s.SettingsFile, policy}) // strings and numbers do not fail
	return h.searchServerOf(spec)
}

func (h *Host) searchServerOf(spec []byte) *searchServer {
	return &searchServer{spec: spec, dir: h.Dirs.Search(), name: fmt.Sprintf("%.6x", sha256.Sum256(spec))}
}

func (s *searchServer) path(suffix string) string { return filepath.Join(s.dir, s.name+suffix) }
func (s *searchServer) socket() string            { return s.path(".sock") }

func (s *searchServer) dial(context.Context) (net.Conn, error) {
	conn, err := sandbox.DialNoFollow("unix", s.socket())
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// answers reports whether a holder serves the socket, and counts as a use of it.
func (s *searchServer) answers(ctx context.Context) bool {
	conn, err := s.dial(ctx)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// start returns once the server is ready.
func (s *searchServer) start(ctx context.Context) error {
	if s.answers(ctx) {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	holder := exec.Command(self, SearchCommand)
	holder.Stdin, holder.SysProcAttr = bytes.NewReader(s.spec), &syscall.SysProcAttr{Setsid: true}
	stdout, err := holder.StdoutPipe()
	if err != nil {
		return err
	}
	if err := holder.Start(); err != nil {
		return err
	}
	said := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(stdout).ReadString('\n')
		said <- strings.TrimSpace(line)
		_ = holder.Wait() // only to reap it
	}()
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case line := <-said:
		if line != searchReady {
			return fmt.Errorf("it did not start: %s", line)
		}
		return nil
	}
}

// restart has the holder end its container, and starts a new one.
func (s *searchServer) restart(ctx context.Context) error {
	if err := os.Remove(s.socket()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.start(ctx)
}
