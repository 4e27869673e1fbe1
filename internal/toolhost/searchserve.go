package toolhost

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/detach"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/relay"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	searchIdle     = 10 * time.Minute
	searchTimeout  = time.Minute
	searchSettings = "/etc/searxng/settings.yml"
	// SearXNG refuses to start with its default key, and answers 403 to a format that is not listed.
	defaultSearchSettings = "use_default_settings: true\nsearch: {formats: [html, json]}\nserver: {secret_key: %q, limiter: false}\n"
)

var searchLimits = sandbox.Limits{Memory: 1 << 30, Pids: 1024}

// ServeSearch is the work of the search helper. It runs the server whose spec is
// on in, until that has been idle for a while or its socket is removed. It calls
// ready once a server answers, in this process or in another.
func (h *Host) ServeSearch(ctx context.Context, in io.Reader, ready func()) error {
	text, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	s := h.searchServerOf(text)
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	unlock, err := detach.Claim(ctx, s.path(".lock"), s.answers)
	if err != nil {
		return err
	}
	if unlock == nil {
		ready()
		return nil
	}
	defer unlock()
	return h.runSearch(ctx, s, ready)
}

func (h *Host) runSearch(ctx context.Context, s *searchServer, ready func()) (err error) {
	var spec searchSpec
	if err := json.Unmarshal(s.spec, &spec); err != nil {
		return err
	}
	settings := fmt.Appendf(nil, defaultSearchSettings, rand.Text())
	if spec.SettingsFile != "" {
		if settings, err = os.ReadFile(spec.SettingsFile); err != nil {
			return fmt.Errorf("search.settings: %w", err)
		}
	}
	log, err := os.Create(s.path(".net.jsonl"))
	if err != nil {
		return err
	}
	defer log.Close()
	gate, err := netgate.New(netgate.Options{Policy: spec.Policy, Log: log, HubPort: h.Store.HubPort})
	if err != nil {
		return err
	}
	defer gate.Close()
	box, found, err := h.startToolContainer(ctx, containerSpec{
		role: "search", base: spec.Image, gate: gate, limits: searchLimits, files: map[string][]byte{searchSettings: settings},
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()

	running, stop := runEntrypoint(ctx, box, found)
	defer stop()
	if err := awaitPort(running, box, spec.Port); err != nil {
		return err
	}
	return s.serve(running, func() (net.Conn, error) { return box.Dial(spec.Port) }, ready)
}

// runEntrypoint starts the image's own command. The context ends with it, and its cause says how.
func runEntrypoint(ctx context.Context, box *container.Container, of *engine.Image) (running context.Context, stop func()) {
	running, end := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var output logs.Tail
		config := of.Config
		argv := slices.Concat(config.Entrypoint, config.Cmd)
		if len(argv) == 0 {
			end(errors.New("its image has no ENTRYPOINT or CMD"))
			return
		}
		code, err := box.Run(running, sandbox.Command{
			Argv: argv, Dir: config.WorkingDir, Env: []string{"SEARXNG_SETTINGS_PATH=" + searchSettings}, Stdout: &output,
		})
		if err == nil {
			err = fmt.Errorf("%s exited with code %d: %s", argv[0], code, &output)
		}
		end(err)
	}()
	return running, func() {
		end(nil)
		<-ended
	}
}

func awaitPort(ctx context.Context, box *container.Container, port uint16) error {
	ctx, cancel := stall.WithTimeoutCause(ctx, searchTimeout, fmt.Errorf("nothing listens on port %d after %s; set search.port", port, searchTimeout))
	defer cancel()
	for {
		if conn, err := box.Dial(port); err == nil {
			return conn.Close()
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return err
		}
	}
}

// serve leads a Unix socket to the server. A TCP port would be open to the host's other users.
func (s *searchServer) serve(ctx context.Context, dial func() (net.Conn, error), ready func()) error {
	dir, err := os.Open(s.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	_ = os.Remove(s.socket()) // left by a helper that was killed
	// Through a descriptor, since the path may be longer than a socket address.
	listener, err := net.Listen("unix", fmt.Sprintf("/proc/self/fd/%d/%s.sock", dir.Fd(), s.name))
	if err != nil {
		return err
	}
	stop := relay.Serve(listener, func(context.Context) (net.Conn, error) {
		detach.MarkUsed(s.socket())
		return dial()
	})
	defer stop()
	ready()
	detach.Linger(ctx, func() bool { return detach.UsedWithin(s.socket(), searchIdle) })
	return nil
}
