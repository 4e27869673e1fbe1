package hub

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
)

// newLane is the body of POST /lanes.
type newLane struct {
	ID       string   `json:"lane_id"`
	Brief    string   `json:"original_brief"`
	Owned    []string `json:"owned_paths"`
	Type     string   `json:"lane_type"`
	Worktree string   `json:"worktree_path"`
	Repo     string   `json:"repo"`
	Model    string   `json:"model"`
	After    []string `json:"depends_on"`
	Command  []string `json:"command"`
	Agent    string   `json:"agent"`
	Allow    []string `json:"allow"`
	Accept   []string `json:"accept"`
	Dirty    bool     `json:"dirty"`
	Remote   bool     `json:"remote"`
	// Budget is a number of tokens, or a string such as "2m".
	Budget any `json:"budget"`

	RefuseDoubts bool `json:"refuse_doubts"`
}

// jsonNames has the names in newLane of the fields that Spec.Validate can refuse.
var jsonNames = map[lane.Field]string{
	lane.FieldBrief: "original_brief", lane.FieldCommand: "command", lane.FieldModel: "model", lane.FieldOwned: "owned_paths",
}

func (h *Hub) addLane(w http.ResponseWriter, r *http.Request) error {
	var body newLane
	if err := decode(w, r, &body); err != nil {
		return err
	}
	req, err := body.request()
	if err != nil {
		return err
	}
	if err := h.checkReferences(r.Context(), req, body.checkoutField()); err != nil {
		return err
	}
	adder, warnings := h.Runner.KeepingWarnings()
	added, err := adder.Add(r.Context(), req)
	if doubt, ok := errors.AsType[*runner.DoubtError](err); ok {
		return replyWith(w, http.StatusBadRequest, object{"error": doubt.Error(), "field": "owned_paths", "doubts": doubt.Doubts})
	}
	if err != nil {
		return err
	}
	fields, err := fieldsOf(added)
	if err != nil {
		return err
	}
	fields["warnings"] = warnings()
	w.Header().Set("Location", "/lanes/"+added.ID)
	return replyWith(w, http.StatusCreated, fields)
}

// request validates the body and converts it for the runner.
func (n newLane) request() (runner.Request, error) {
	if strings.TrimSpace(n.Brief) == "" {
		n.Brief = "" // a form that was left blank gives no brief
	}
	if err := n.checkRequired(); err != nil {
		return runner.Request{}, err
	}
	spec := lane.Spec{Brief: n.Brief, Owned: n.Owned, Model: n.Model, After: n.After, Command: n.Command, Agent: n.Agent}
	if n.isReview() {
		// A review's owned_paths say what it reviews. It may change nothing.
		spec.ReadOnly, spec.Owned = true, nil
	}
	if n.Remote {
		spec.Remote = new(true)
	}
	for _, entry := range n.Allow {
		normalized, err := config.ParseEntry(entry)
		if err != nil {
			return runner.Request{}, inField("allow", err)
		}
		spec.Allow = append(spec.Allow, normalized)
	}
	budget, err := n.budget()
	if err != nil {
		return runner.Request{}, inField("budget", err)
	}
	spec.Budget = budget
	err = spec.Validate()
	if invalid, ok := errors.AsType[*lane.FieldError](err); ok {
		name := jsonNames[invalid.Field]
		err = inField(name, fault.Input("%s %w", name, invalid.Err))
	}
	return runner.Request{
		ID: n.ID, Dir: n.checkout(), Dirty: n.Dirty, Spec: spec, Accept: n.Accept,
		RefuseDoubts: n.RefuseDoubts, InConductor: true, By: actor(""),
	}, err
}

// budget returns 0 if none was given.
func (n newLane) budget() (int64, error) {
	switch given := n.Budget.(type) {
	case nil:
		return 0, nil
	case float64:
		return config.ParseTokens(strconv.FormatFloat(given, 'f', -1, 64))
	case string:
		return config.ParseTokens(given)
	}
	return 0, fault.Input(`budget must be a number of tokens, or a string such as "2m"`)
}

// checkRequired holds the rules that only the API has. Its caller has no current directory,
// and is not there to be warned when a lane that owns nothing starts.
func (n newLane) checkRequired() error {
	switch {
	case n.Brief == "" && len(n.Command) == 0:
		return badField("original_brief", "is missing")
	case n.Type != "" && n.Type != "write" && !n.isReview():
		return badField("lane_type", "must be write or read_review")
	case len(n.Owned) == 0 && !n.isReview():
		return badField("owned_paths", "must name what a write lane may change")
	case !filepath.IsAbs(n.checkout()):
		return badField(n.checkoutField(), "must be the absolute path of your checkout")
	}
	return nil
}

func (n newLane) isReview() bool { return n.Type == "read_review" }

func (n newLane) checkout() string { return cmp.Or(n.Repo, n.Worktree) }

// checkoutField returns which of its two names the caller used for the checkout.
func (n newLane) checkoutField() string {
	if n.Repo != "" {
		return "repo"
	}
	return "worktree_path"
}

// checkReferences checks the ids, paths and names in a request. Runner.Add calls the same
// functions, but its error would not say which field was wrong.
func (h *Hub) checkReferences(ctx context.Context, req runner.Request, checkoutField string) error {
	if err := lane.CheckID(req.ID); err != nil {
		return inField("lane_id", err)
	}
	if err := lane.CheckAccept(req.Accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return inField("accept", err)
	}
	repo, err := h.Runner.Repo(ctx, req.Dir)
	if err != nil {
		return inField(checkoutField, err)
	}
	for _, entry := range req.Spec.Owned {
		if _, err := ownership.ParseTyped(repo.Root, entry); err != nil {
			return inField("owned_paths", err)
		}
	}
	for _, id := range req.Spec.After {
		if _, err := h.Runner.Recovery.Get(ctx, id); err != nil {
			return inField("depends_on", err)
		}
	}
	if req.Spec.Agent != "" {
		presets, err := config.Agents(h.Runner.Dirs)
		if err != nil {
			return err
		}
		if _, err := presets.Lookup(req.Spec.Agent); err != nil {
			return inField("agent", err)
		}
	}
	if req.Spec.IsRemote() {
		return h.checkCluster()
	}
	return nil
}

// checkCluster refuses a remote lane unless the person's settings name a cluster in full.
func (h *Hub) checkCluster() error {
	cluster, err := config.LoadKubernetes(h.Runner.Dirs)
	if err != nil {
		return inField("remote", err)
	}
	if err := cluster.Check(); err != nil {
		return inField("remote", err)
	}
	return nil
}
