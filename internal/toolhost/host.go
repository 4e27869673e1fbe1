// Package toolhost runs the network tools, such as fetch and search, for one
// caller at a time: a lane, an MCP client, a command or a chat. The tools run in
// a container of their own, behind a gate of their own.
//
// Call Host.Open for a Toolbox. Package tools says what each tool does.
package toolhost

import (
	"context"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/progress"
)

// Host runs the tools of one person.
type Host struct {
	Dirs       home.Dirs
	Store      *store.Store
	Allowlists *allowlist.Lists
	Planner    *plan.Planner
	Containers *container.Host
	Progress   progress.Reporter
}

// Open returns the tools with the allowlist of a scope. caller names who uses
// them, in the approvals that they ask for. The caller must Close the Toolbox.
func (h *Host) Open(ctx context.Context, scope allowlist.Scope, caller string) (*Toolbox, error) {
	subject, err := h.Allowlists.Subject(ctx, scope)
	if err != nil {
		return nil, err
	}
	version, err := h.Store.PolicyVersion(ctx)
	if err != nil {
		return nil, err
	}
	settings, err := h.Planner.Settings(subject)
	if err != nil {
		return nil, err
	}
	network, err := h.Allowlists.Resolve(ctx, subject, settings, version)
	if err != nil {
		return nil, err
	}

	follower := h.Allowlists.Follow(subject, network)
	o := Options{Caller: caller, Subject: subject, Settings: settings, Policy: network.Policy, Follower: follower}
	closeLogs := func() {}
	if subject.Lane != "" {
		laneLogs, err := logs.Paths{Dir: subject.LogDir, Lane: subject.Lane}.Open()
		if err != nil {
			return nil, err
		}
		o.NetLog, closeLogs = laneLogs.Net, laneLogs.Close
	}
	t, err := h.New(o)
	if err != nil {
		closeLogs()
		return nil, err
	}
	follower.Start()
	t.afterClose = func() {
		follower.Stop()
		closeLogs()
	}
	return t, nil
}

// toolSettings holds what the settings alone decide, which is all that an approved call needs.
func (h *Host) toolSettings(settings config.Settings) *tools.Host {
	host := &tools.Host{Dir: h.Dirs.Tools(), MayCreate: settings.CreateTool, Search: tools.Search{URL: settings.Search.URL}}
	if search := h.searchServer(settings); search != nil {
		host.Search = tools.Search{URL: "http://" + SearchHost, Start: search.start, Restart: search.restart}
	}
	return host
}
