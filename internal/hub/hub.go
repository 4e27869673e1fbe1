// Package hub serves the operations on lanes over HTTP, and the dashboard that uses them.
// Get a token from Token, fill in a Hub, and call its Serve.
package hub

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/accept"
)

// Hub serves the lanes of one Runner. With no Token or no Secret it refuses everyone.
type Hub struct {
	Runner *runner.Runner
	Token  string
	// Secret is what the dashboard's keys are made from. Unlike Token, it is never shown or sent.
	Secret string
}

// routes returns the API's handlers by their patterns. Each needs the token.
func (h *Hub) routes() map[string]route {
	all := map[string]route{
		"GET /lanes":               h.listLanes,
		"POST /lanes":              h.addLane,
		"GET /lanes/{id}":          h.showLane,
		"DELETE /lanes/{id}":       h.removeLane,
		"POST /lanes/{id}/stop":    h.stopLane,
		"POST /lanes/{id}/retry":   h.retryLane,
		"POST /lanes/{id}/check":   h.checkLane,
		"POST /lanes/{id}/revise":  h.reviseLane,
		"POST /lanes/{id}/rebase":  h.rebaseLane,
		"GET /lanes/{id}/gate":     h.canStart,
		"GET /lanes/{id}/evidence": h.evidence,
		"GET /lanes/{id}/log":      h.log,
		"GET /lanes/{id}/log/tail": h.logTail,
		"GET /lanes/{id}/network":  h.network,
		"POST /lanes/{id}/allow":   h.setAllowed(true),
		"POST /lanes/{id}/revoke":  h.setAllowed(false),
		"GET /pending":             h.pending,
		"POST /approvals/{id}":     h.decide,
		"GET /events":              h.events,
		"GET /settings":            h.settings,
	}
	maps.Copy(all, h.boardRoutes())
	maps.Copy(all, h.changeRoutes())
	maps.Copy(all, h.draftRoutes())
	maps.Copy(all, h.applyRoutes())
	return all
}

// Handler returns every route, behind the checks that guard them.
func (h *Hub) Handler() http.Handler {
	api := http.NewServeMux()
	for pattern, handle := range h.routes() {
		api.Handle(pattern, handle)
	}
	keys := newBrowserKeys(h.Secret)
	return logRequests(requireLocal(withDashboard(keys, h.requireToken(keys, api))))
}

// Serve answers on listener until ctx ends, and then gives unfinished requests a second to end.
func (h *Hub) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           h.Handler(),
		BaseContext:       func(net.Listener) context.Context { return ctx }, // ends the event streams
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		MaxHeaderBytes:    64 << 10,

		DisableGeneralOptionsHandler: true, // "OPTIONS *" needs the token too
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(accept.Listener(listener)) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	// The wait is short because a browser keeps spare connections open, and Shutdown would give those five seconds.
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if err := server.Shutdown(grace); !errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	return server.Close()
}
