package bundle

import (
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/lane/released"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// Record is everything that a bundle says about its lane. Whoever made the bundle
// wrote it, so it may be false.
type Record struct {
	ID string `json:"lane_id"`
	// Base is the commit that the lane started from. Origin is the commit in the person's
	// history that Base builds on. They are equal unless Base includes the changes of
	// earlier lanes, or the person's uncommitted ones. Dirty says that it was added with --dirty.
	Base   string `json:"base_commit"`
	Origin string `json:"origin_commit"`
	Dirty  bool   `json:"dirty,omitempty"`
	// AutoCRLF and EOL are git's core.autocrlf and core.eol, which decide the line endings
	// of a checkout.
	AutoCRLF string `json:"autocrlf,omitempty"`
	EOL      string `json:"eol,omitempty"`
	// SourceLFS counts the LFS files of Origin whose content the lane had.
	SourceLFS int `json:"source_lfs_files,omitempty"`
	// Submodules lists those whose files the lane had. The Source part holds their commits.
	Submodules submodule.Pins `json:"submodules,omitempty"`
	// Refs names the default branch and the nearest tags.
	Refs RefNames `json:"git_refs,omitzero"`
	// Masked holds the lane's .env files, by path.
	Masked map[string]string `json:"masked_files,omitempty"`

	Brief     string          `json:"brief,omitempty"`
	Command   []string        `json:"command,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	Model     string          `json:"model,omitempty"`
	Owned     ownership.Owned `json:"owned_paths,omitempty"`
	ReadOnly  bool            `json:"read_only,omitempty"`
	Accept    []string        `json:"accept,omitempty"`
	Decisions []lane.Decision `json:"decisions,omitempty"`
	// Revisions are the person's corrections, oldest first.
	Revisions []string `json:"revisions,omitempty"`
	// Attempts is how many attempts the agent took to reach the verdict.
	Attempts int `json:"attempts"`
	// Usage and Budget are shown, and no verdict rests on them. So a reader that skips them needs no newer format.
	Usage  lane.Usage  `json:"usage,omitempty"`
	Budget lane.Budget `json:"budget,omitzero"`

	RunConfig   lane.RunConfig   `json:"terms"`
	Status      lane.Status      `json:"status"`
	AgentResult lane.AgentResult `json:"conduct"`
	Verdict     lane.Verdict     `json:"verdict"`
	// Contacted lists the hosts that the lane asked for. ContactedWhileJudging lists those
	// that it asked for after the agent had finished.
	Contacted             []string `json:"hosts_contacted,omitempty"`
	ContactedWhileJudging []string `json:"hosts_contacted_judging,omitempty"`
}

// RefNames is transfer.RefNames as a bundle stores it. Git checks the names when a replay makes them.
type RefNames struct {
	Branches     map[string]string `json:"branches,omitempty"`
	Tag          string            `json:"tag,omitempty"`
	AnnotatedTag string            `json:"annotated_tag,omitempty"`
}

// formatVersion returns the oldest format that can hold r. A reader of version 1
// would skip the install steps without a word, and judge the lane without them.
func (r *Record) formatVersion() int {
	if len(r.RunConfig.Install) > 0 {
		return 2
	}
	return 1
}

// readRecord reads the record of a bundle whose manifest gives that version.
func (d Dir) readRecord(version int) (*Record, error) {
	r := new(Record)
	if err := d.decode(RecordPart, r); err != nil {
		return nil, err
	}
	if err := r.Check(); err != nil {
		return nil, Invalid("%w", err)
	}
	if needed := r.formatVersion(); version < needed {
		return nil, Invalid("it is version %d, and its record needs version %d", version, needed)
	}
	// The first release wrote each reason as a sentence alone.
	for _, reasons := range [][]lane.Reason{r.AgentResult.Reasons, r.Verdict.Reasons, r.Verdict.Tests.Reasons} {
		released.FillReasons(reasons)
	}
	return r, nil
}
