package hub

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"sync"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
)

// How many finished integrations the hub remembers, and how many lines of progress of each.
const (
	keptIntegrations  = 20
	keptProgressLines = 1000
)

// integrations runs integrations in the background, since their checks may take longer than a request should.
type integrations struct {
	runner        *runner.Runner
	watchShutdown sync.Once

	mu sync.Mutex
	// all is oldest first.
	all []*integration
}

// An integration is guarded by integrations.mu.
type integration struct {
	ID       string              `json:"id"`
	Done     bool                `json:"done"`
	Stopped  bool                `json:"stopped"`
	Progress []string            `json:"progress"`
	Error    string              `json:"error"`
	Result   *report.Integration `json:"result"`

	checkout string
	stop     context.CancelCauseFunc
}

var errIntegrationStopped = fault.Input("the integration was stopped, and nothing was applied")

func (in *integrations) start(w http.ResponseWriter, r *http.Request) error {
	req, err := in.readRequest(w, r)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.WithoutCancel(r.Context()))
	job := &integration{ID: rand.Text(), Progress: []string{}, checkout: req.Dir, stop: stop}
	if err := in.add(job); err != nil {
		stop(err)
		return err
	}
	if server, ok := r.Context().Value(http.ServerContextKey).(*http.Server); ok {
		in.watchShutdown.Do(func() { server.RegisterOnShutdown(in.stopAll) })
	}
	go in.run(ctx, job, req)
	return replyWith(w, http.StatusAccepted, object{"id": job.ID})
}

// readRequest reads the body. The checkout is the one that it names, or else that of its first lane.
func (in *integrations) readRequest(w http.ResponseWriter, r *http.Request) (req runner.IntegrateRequest, err error) {
	var body struct {
		Lanes []string `json:"lanes"`
		Repo  string   `json:"repo"`
		Apply bool     `json:"apply"`
	}
	if err := decode(w, r, &body); err != nil {
		return req, err
	}
	req = runner.IntegrateRequest{Lanes: body.Lanes, Apply: body.Apply}
	for _, id := range slices.Backward(body.Lanes) {
		l, err := in.runner.Store.Get(r.Context(), id)
		if err != nil {
			return req, err
		}
		req.Dir = l.Checkout
	}
	switch {
	case body.Repo == "" && req.Dir == "":
		return req, badField("lanes", "must name a lane, unless repo is given")
	case body.Repo == "":
		return req, nil
	case !filepath.IsAbs(body.Repo):
		return req, badField("repo", "must be an absolute path")
	}
	repo, err := in.runner.Repo(r.Context(), body.Repo)
	if err != nil {
		return req, inField("repo", err)
	}
	req.Dir = repo.Root
	return req, nil
}

// add refuses a second integration for one checkout, and forgets the oldest that has finished if there are too many.
func (in *integrations) add(job *integration) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, other := range in.all {
		if !other.Done && other.checkout == job.checkout {
			busy := fault.Input("an integration is under way in %s", job.checkout).Hint("wait for it, or: DELETE /integrations/%s", other.ID)
			return withStatus(http.StatusConflict, busy)
		}
	}
	oldest := slices.IndexFunc(in.all, func(other *integration) bool { return other.Done })
	if oldest >= 0 && len(in.all) >= keptIntegrations {
		in.all = slices.Delete(in.all, oldest, oldest+1)
	}
	in.all = append(in.all, job)
	return nil
}

func (in *integrations) run(ctx context.Context, job *integration, req runner.IntegrateRequest) {
	defer job.stop(nil)
	note := func(line string) {
		in.mu.Lock()
		defer in.mu.Unlock()
		job.Progress = append(job.Progress, plain.Line(line))
		job.Progress = job.Progress[max(0, len(job.Progress)-keptProgressLines):]
	}
	req.Progress = progress.Reporter{
		Step:   func(_, message string) { note(message) },
		Warn:   func(_, message string) { note("warning: " + message) },
		Output: io.Discard,
	}
	result, err := in.runner.Integrate(ctx, req)

	in.mu.Lock()
	defer in.mu.Unlock()
	job.Done, job.Result = true, result
	if err != nil {
		job.Error = fault.Line(err, "; ")
		job.Stopped = errors.Is(err, errIntegrationStopped)
	}
}

// find returns a copy of the integration that the request names.
func (in *integrations) find(r *http.Request) (integration, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, job := range in.all {
		if job.ID == r.PathValue("id") {
			return *job, nil
		}
	}
	return integration{}, withStatus(http.StatusNotFound, fault.Input("there is no such integration").Hint("the hub forgets them when it restarts; start it again"))
}

func (in *integrations) show(w http.ResponseWriter, r *http.Request) error {
	job, err := in.find(r)
	if err != nil {
		return err
	}
	return reply(w, job)
}

func (in *integrations) stop(w http.ResponseWriter, r *http.Request) error {
	job, err := in.find(r)
	if err != nil {
		return err
	}
	job.stop(errIntegrationStopped)
	return replyWith(w, http.StatusAccepted, object{"id": job.ID})
}

func (in *integrations) stopAll() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, job := range in.all {
		job.stop(errIntegrationStopped)
	}
}
