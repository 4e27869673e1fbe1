package toolhost

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/detach"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

const (
	// SearchHost is the name under which tools reach the search server that Laneward runs.
	SearchHost    = "search.laneward.internal"
	searchAddress = SearchHost + ":80"
	// SearchCommand is the argument with which this program must call ServeSearch.
	SearchCommand = "tool-search"
)

// searchSpec is all that decides a search server. Callers with equal specs share one.
type searchSpec struct {
	Image        string
	Port         uint16
	SettingsFile string
	Policy       netgate.Policy
}

// A searchServer is a SearXNG that a detached helper runs, because it takes
// seconds to start and its caller may end after one search.
type searchServer struct {
	spec []byte // a searchSpec as JSON
	// name is that of its lock and its socket in dir. The helper ends when the socket is removed.
	dir, name string
}

// searchServer returns nil unless the settings have Laneward run one.
func (h *Host) searchServer(settings config.Settings) *searchServer {
	search := settings.Search
	if search.Image == "" {
		return nil
	}
	policy := netgate.Policy{Allowed: search.AllowedDomains, Private: settings.PrivateDomains, MapHosts: settings.MapHosts}
	spec, _ := json.Marshal(searchSpec{search.Image, search.Port, search.SettingsFile, policy}) // strings and numbers always encode
	return h.searchServerOf(spec)
}

func (h *Host) searchServerOf(spec []byte) *searchServer {
	return &searchServer{spec: spec, dir: h.Dirs.Search(), name: fmt.Sprintf("%.6x", sha256.Sum256(spec))}
}

func (s *searchServer) path(suffix string) string { return filepath.Join(s.dir, s.name+suffix) }

func (s *searchServer) socket() string { return s.path(".sock") }

func (s *searchServer) dial() (net.Conn, error) {
	conn, err := sandbox.DialNoFollow("unix", s.socket())
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// answers reports whether a helper serves the socket. Asking counts as a use, and keeps the helper alive.
func (s *searchServer) answers() bool {
	conn, err := s.dial()
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// start returns once the server is ready.
func (s *searchServer) start(ctx context.Context) error {
	if s.answers() {
		return nil
	}
	_, err := detach.Start(ctx, []string{SearchCommand}, s.spec, nil)
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("it did not start: %s", plain.Line(fault.Line(err, "; ")))
	}
	return err
}

// restart has the helper end its container, and starts a new one.
func (s *searchServer) restart(ctx context.Context) error {
	if err := os.Remove(s.socket()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return s.start(ctx)
}
