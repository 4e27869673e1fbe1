package hub

import (
	"log/slog"
	"net/http"
	"time"
)

// logRequests adds each request's route and status to the debug log. It logs the route's
// pattern and not the URL, because the URL, headers and body may hold secrets. The route
// is empty for the dashboard's files, and for a request that reached no route.
func logRequests(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		recorder := &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(recorder, r)
		slog.Debug("hub request", "route", r.Pattern, "status", recorder.status, "took", time.Since(began))
	})
}

// A statusRecorder remembers the status of a reply.
type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (s *statusRecorder) WriteHeader(status int) {
	s.status = status
	s.ResponseWriter.WriteHeader(status)
}

// Unwrap lets http.ResponseController flush an event stream.
func (s *statusRecorder) Unwrap() http.ResponseWriter { return s.ResponseWriter }
