package hub

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
)

const maxBrief = 1 << 20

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
}

func (h *Hub) addLane(w http.ResponseWriter, r *http.Request) error {
	var body newLane
	if err := decode(w, r, &body); err != nil {
		return err
	}
	req, err := h.request(r.Context(), body)
	if err != nil {
		return err
	}
	report, err := h.Runner.Add(r.Context(), req)
	if err != nil {
		return err
	}
	w.Header().Set("Location", "/lanes/"+report.ID)
	return replyWith(w, http.StatusCreated, report)
}

// request checks each field apart, so that an error can name it.
func (h *Hub) request(ctx context.Context, n newLane) (req runner.Request, err error) {
	req = runner.Request{ID: n.ID, Dir: cmp.Or(n.Repo, n.Worktree), By: actor(""), Accept: n.Accept, Spec: lane.Spec{
		Brief: n.Brief, Owned: n.Owned, ReadOnly: n.Type == "read_review", Model: n.Model, After: n.After, Command: n.Command, Agent: n.Agent,
	}}
	dirField := "worktree_path"
	if n.Repo != "" {
		dirField = "repo"
	}
	switch {
	case lane.CheckID(n.ID) != nil:
		return req, fieldError{lane.CheckID(n.ID), "lane_id"}
	case strings.TrimSpace(n.Brief) == "" && len(n.Command) == 0:
		return req, badField("original_brief", "is missing")
	case len(n.Brief) > maxBrief || strings.ContainsRune(n.Brief, 0):
		return req, badField("original_brief", "must be text of at most 1 MiB")
	case !slices.Contains([]string{"", "write", "read_review"}, n.Type):
		return req, badField("lane_type", "must be write or read_review")
	case len(n.Owned) == 0 && !req.Spec.ReadOnly:
		return req, badField("owned_paths", "must name what a write lane may change")
	case !filepath.IsAbs(req.Dir):
		return req, badField(dirField, "must be the absolute path of your checkout")
	case len(n.Command) > 0 && (n.Command[0] == "" || strings.ContainsRune(strings.Join(n.Command, ""), 0)):
		return req, badField("command", "must be a program and its arguments")
	case strings.ContainsFunc(n.Model, unicode.IsControl):
		return req, badField("model", "must be a model's name")
	case req.Spec.ReadOnly:
		req.Spec.Owned = nil // what it reviews; it may change nothing
	}

	if err := lane.CheckAccept(n.Accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return req, fieldError{err, "accept"}
	}
	repo, err := h.Runner.Repo(ctx, req.Dir)
	if err != nil {
		return req, blame(dirField, err)
	}
	for _, entry := range req.Spec.Owned {
		if _, err := lane.ParseOwned(repo.Root, entry); err != nil {
			return req, fieldError{err, "owned_paths"}
		}
	}
	for _, id := range n.After {
		if _, err := h.Runner.Recovery.Get(ctx, id); err != nil {
			return req, blame("depends_on", err)
		}
	}
	for _, entry := range n.Allow {
		if entry, err = rule.Normalize(entry); err != nil {
			return req, fieldError{err, "allow"}
		}
		req.Spec.Allow = append(req.Spec.Allow, entry)
	}
	if n.Agent != "" {
		_, err = agent.Lookup(n.Agent)
	}
	return req, blame("agent", err)
}

// blame names the field, if err is the caller's fault.
func blame(field string, err error) error {
	if fault.IsInput(err) {
		return fieldError{err, field}
	}
	return err
}
