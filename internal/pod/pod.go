// Package pod is Laneward inside the pod of a remote lane. Fill in a Server, and call Serve.
//
// The pod starts with nothing. Home sends it a lane, as package wire describes. It runs that with
// an ordinary Runner on a state of its own, and keeps the result until home has collected it.
package pod

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/remote/homepack"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	// taskTimeout is how long a pod waits to be given a lane. Home makes another Job if it comes back later.
	taskTimeout = 15 * time.Minute
	// collectionGrace is how long a pod that is told to end waits for home to collect. The cluster kills it soon after.
	collectionGrace = 55 * time.Second
)

// The files in Server.Dir that home uploads.
const (
	worktreeFile = "worktree.gz"
	homeFile     = "home.gz"
)

// Server runs one lane for its home.
type Server struct {
	// Dir holds all its files.
	Dir string
	// Version is Laneward's.
	Version string
	// Runtime returns what starts containers on the images that home has pushed.
	Runtime func(*image.Pushed) container.Runtime

	// lifetime ends when the pod is told to.
	lifetime  context.Context
	dismissed chan struct{}
	dismiss   func()
	// requests counts those that are being answered, and answered rings after each.
	requests atomic.Int32
	answered chan struct{}

	mu  sync.Mutex
	run *run // nil until home has sent a task
	// early has the orders that came before the task.
	early []wire.Orders
}

// RootsFile is the file in a Server's Dir with the certificates that the person's machine trusts.
// It is written before the first connection to a server, so SSL_CERT_FILE can name it.
func RootsFile(dir string) string { return filepath.Join(dir, "roots.pem") }

// Serve answers home until that dismisses the pod. When ctx ends it interrupts the lane, and gives home a moment to collect it.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	s.lifetime, s.dismissed, s.answered = ctx, make(chan struct{}), make(chan struct{}, 1)
	s.dismiss = sync.OnceFunc(func() { close(s.dismissed) })
	server := &http.Server{Handler: s.routes(), Protocols: wire.Protocols(), ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	defer s.close(server)

	for {
		select {
		case err := <-failed:
			return err
		case <-s.dismissed:
			return nil
		case <-s.answered:
		case <-time.After(taskTimeout):
			if s.requests.Load() == 0 && s.current() == nil {
				return nil
			}
		case <-ctx.Done():
			if s.current() != nil {
				select {
				case <-s.dismissed:
				case <-failed:
				case <-time.After(collectionGrace):
				}
			}
			return nil
		}
	}
}

// close lets the last answers out, and ends the run.
func (s *Server) close(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if server.Shutdown(ctx) != nil {
		server.Close()
	}
	if r := s.current(); r != nil {
		r.close()
	}
}

func (s *Server) current() *run {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.run
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for route, answer := range map[string]func(*http.Request, io.Writer) error{
		wire.PutWorktree: s.upload(worktreeFile),
		wire.PutHome:     s.upload(homeFile),
		wire.Start:       withValue(s.start),
		wire.Order:       withValue(s.order),
		wire.AskNews:     withValue(s.news),
		wire.AskTree:     withValue(s.tree),
		wire.AskHome:     s.home,
		wire.Probe:       withValue(s.probe),
		wire.Dismiss:     s.end,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, request *http.Request) {
			s.requests.Add(1)
			defer s.endRequest()
			body := &bodyWriter{w: w}
			err := answer(request, body)
			switch {
			case err == nil:
			case body.hasBegun:
				panic(http.ErrAbortHandler) // so that home cannot take a part for the whole
			default:
				http.Error(w, fault.Line(err, ": "), http.StatusInternalServerError)
			}
		})
	}
	return mux
}

func (s *Server) endRequest() {
	s.requests.Add(-1)
	select {
	case s.answered <- struct{}{}:
	default:
	}
}

// A bodyWriter notes whether an answer has begun.
type bodyWriter struct {
	w        io.Writer
	hasBegun bool
}

func (b *bodyWriter) Write(p []byte) (int, error) {
	b.hasBegun = true
	return b.w.Write(p)
}

// withValue makes a route of a function that takes the JSON of a request.
func withValue[T any](answer func(context.Context, T, io.Writer) error) func(*http.Request, io.Writer) error {
	return func(request *http.Request, w io.Writer) error {
		var value T
		if err := json.NewDecoder(request.Body).Decode(&value); err != nil {
			return err
		}
		return answer(request.Context(), value, w)
	}
}

// upload makes a route that stores its body, once that is whole.
func (s *Server) upload(name string) func(*http.Request, io.Writer) error {
	return func(request *http.Request, _ io.Writer) error {
		f, err := renameio.NewPendingFile(filepath.Join(s.Dir, name), renameio.WithTempDir(s.Dir))
		if err != nil {
			return err
		}
		defer f.Cleanup() //nolint:errcheck // it has work to do only after an error, which is returned
		if _, err := io.Copy(f, request.Body); err != nil {
			return err
		}
		return f.CloseAtomicallyReplace()
	}
}

// readUpload gives read the content of an upload, and then deletes that.
func (s *Server) readUpload(name string, read func(io.Reader) error) error {
	f, err := os.Open(filepath.Join(s.Dir, name))
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	defer f.Close()
	content, err := gzip.NewReader(f)
	if err != nil {
		return err
	}
	return read(content)
}

func (s *Server) end(*http.Request, io.Writer) error {
	s.dismiss()
	return nil
}

var errNoTask = errors.New("it has not been given a lane")

func (s *Server) order(ctx context.Context, orders wire.Orders, _ io.Writer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run == nil {
		s.early = append(s.early, orders)
		return nil
	}
	return s.run.obey(ctx, orders)
}

func (s *Server) tree(ctx context.Context, request wire.TreeRequest, w io.Writer) error {
	r := s.current()
	if r == nil {
		return errNoTask
	}
	return r.worktree.SendTree(ctx, request.Tree, request.Since, w)
}

func (s *Server) home(_ *http.Request, w io.Writer) error {
	r := s.current()
	if r == nil {
		return errNoTask
	}
	return homepack.Pack(r.homeDir(), w)
}
