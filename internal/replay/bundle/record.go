package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
)

// Record is all that a bundle says of its lane. It is a claim.
type Record struct {
	ID string `json:"lane_id"`
	// Base is the commit that the lane started from. Origin is the one of the
	// person's history: the same, unless Base holds the changes of earlier lanes.
	Base   string `json:"base_commit"`
	Origin string `json:"origin_commit"`
	// AutoCRLF and EOL are git's settings of those names, which decide what a checkout holds.
	AutoCRLF string `json:"autocrlf,omitempty"`
	EOL      string `json:"eol,omitempty"`
	// SourceLFS counts the LFS files of Origin whose content the lane had.
	SourceLFS int `json:"source_lfs_files,omitempty"`
	// Masked holds the lane's .env files, by path.
	Masked map[string]string `json:"masked_files,omitempty"`

	Brief     string          `json:"brief,omitempty"`
	Command   []string        `json:"command,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	Model     string          `json:"model,omitempty"`
	Owned     lane.Owned      `json:"owned_paths,omitempty"`
	ReadOnly  bool            `json:"read_only,omitempty"`
	Accept    []string        `json:"accept,omitempty"`
	Decisions []lane.Decision `json:"decisions,omitempty"`
	// Attempts counts those that the agent took to come to the verdict.
	Attempts int `json:"attempts"`

	RunConfig   lane.RunConfig   `json:"terms"`
	Status      lane.Status      `json:"status"`
	AgentResult lane.AgentResult `json:"conduct"`
	Verdict     lane.Verdict     `json:"verdict"`
	// Contacted lists the hosts that the lane asked for; Judging, those asked for after the agent.
	Contacted []string `json:"hosts_contacted,omitempty"`
	Judging   []string `json:"hosts_contacted_judging,omitempty"`
}

// The most that a bundle can ask for. A recorded limit above one is lowered.
const (
	maxMemory  = 16 << 30
	maxCPUs    = 64
	maxPids    = 1 << 15
	maxTimeout = 6 * time.Hour

	maxEntries = 1000 // of any list that is acted on
	maxPath    = 2048
)

var (
	objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	imageID  = regexp.MustCompile(`^([0-9a-f]{64})?$`)
	word     = regexp.MustCompile(`^[A-Za-z0-9]{0,10}$`)
)

func (d Dir) record() (*Record, error) {
	r := new(Record)
	if err := d.decode(RecordPart, r); err != nil {
		return nil, err
	}
	if err := r.Check(); err != nil {
		return nil, Invalid("%w", err)
	}
	return r, nil
}

// Check refuses a record whose fields could be taken for an option, a path
// outside the worktree or an image on the host's disk. Its text may still say anything.
func (r *Record) Check() error {
	t, judged := &r.RunConfig, []lane.Status{lane.Completed, lane.Failed, lane.WaitingApproval}
	switch {
	case slices.ContainsFunc([]string{r.Base, r.Origin, r.Verdict.Tree}, func(id string) bool { return !objectID.MatchString(id) || len(id) != len(r.Base) }):
		return errors.New("its commits and tree are not git's ids")
	case !slices.Contains(judged, r.Status):
		return fmt.Errorf("%.40q is not a verdict", r.Status)
	case !word.MatchString(r.AutoCRLF) || !word.MatchString(r.EOL):
		return errors.New("its line endings are not a setting of git's")
	case max(len(r.Owned), len(r.Masked), len(t.Allowed), len(t.Hosts), len(t.Setup), len(t.Checks), len(r.Verdict.Checks), len(t.TestPaths), len(t.Protected)) > maxEntries:
		return fmt.Errorf("a list has more than %d entries", maxEntries)
	}
	err := cmp.Or(lane.CheckID(r.ID), checkPaths(slices.Collect(maps.Keys(r.Masked))), checkTerms(t), lane.CheckAccept(r.Accept, lane.AcceptTests))
	for name := range r.Masked {
		// It stands in for a file of the base, and no tree shows that.
		if !secrets.IsEnvFile(path.Base(name)) {
			err = cmp.Or(err, fmt.Errorf("%.80q is masked, and is no .env file", name))
		}
	}
	for _, entry := range slices.Concat(r.Owned, t.TestPaths, lane.Owned(t.Protected)) {
		if owned, _ := lane.ParseOwned("", entry); owned != entry || entry == "" || len(entry) > maxPath {
			err = cmp.Or(err, fmt.Errorf("%.80q is not an owned path", entry))
		}
	}
	return err
}

func checkTerms(t *lane.RunConfig) error {
	for i, entry := range slices.Concat(t.Allowed, t.Hosts) {
		if normal, err := rule.Normalize(entry); err != nil || normal != entry || i >= len(t.Allowed) && rule.IsPreset(entry) {
			return fmt.Errorf("%.80q is not an entry of an allowlist", entry)
		}
	}
	commands, images, named := slices.Clone(t.Setup), []lane.ImageConfig{t.Image}, map[string]bool{}
	for _, check := range t.Checks {
		if check.Name == "" || len(check.Name) > 400 || named[check.Name] {
			return fmt.Errorf("%.80q is not the name of one check", check.Name)
		}
		commands, named[check.Name] = append(commands, check.Command), true
	}
	if db := t.Database; db != nil {
		if images = append(images, db.Image); len(db.Migrate) > 0 {
			commands = append(commands, db.Migrate)
		}
	}
	for _, argv := range commands {
		if len(argv) == 0 || argv[0] == "" || strings.Contains(strings.Join(argv, ""), "\x00") {
			return errors.New("a command is empty or holds a NUL")
		}
	}
	for _, image := range images {
		if !imageID.MatchString(image.ID) || image.Name != "" && !config.IsPlainImage(image.Name) {
			return fmt.Errorf("%.80q is not a plain image reference", cmp.Or(image.Name, image.ID))
		}
	}
	if t.Image.Containerfile != "" {
		return checkPaths([]string{t.Image.Containerfile})
	}
	return nil
}

// checkPaths accepts files that stay beneath a directory, out of git's own, and out of each other's way.
func checkPaths(names []string) error {
	files := map[string]bool{}
	for _, name := range names {
		files[name] = true
	}
	for _, name := range names {
		elements := strings.Split(name, "/")
		ok := fs.ValidPath(name) && name != "." && len(name) <= maxPath && !strings.Contains(name, "\x00")
		for i := 0; ok && i < len(elements); i++ {
			ok = !strings.EqualFold(elements[i], ".git") && len(elements[i]) <= 255 && !files[strings.Join(elements[:i], "/")]
		}
		if !ok {
			return fmt.Errorf("%.80q is not the path of a file within its directory", name)
		}
	}
	return nil
}

// Bounded returns the recorded terms as far as a bundle may set them: limits
// within their ceilings, and an allowlist without addresses, which it also returns.
func (r *Record) Bounded() (t lane.RunConfig, addresses []string) {
	t = r.RunConfig
	t.Limits = lane.Limits{
		Memory: within(t.Limits.Memory, maxMemory), CPUs: within(t.Limits.CPUs, maxCPUs),
		Pids: within(t.Limits.Pids, maxPids), Timeout: within(t.Limits.Timeout, maxTimeout),
	}
	if r.RunConfig.Limits.CPUs == 0 {
		t.Limits.CPUs = 0 // which is the default
	}
	t.Checks = slices.Clone(t.Checks)
	for i := range t.Checks {
		t.Checks[i].Timeout = within(t.Checks[i].Timeout, maxTimeout)
	}
	t.Allowed, t.Hosts, t.HostInputs = nil, nil, lane.HostInputs{}
	for _, entry := range r.RunConfig.Allowed {
		if rule.IsAddress(entry) {
			addresses = append(addresses, entry)
		} else {
			t.Allowed = append(t.Allowed, entry)
		}
	}
	return t, addresses
}

// within reads zero, which is no limit, as the ceiling.
func within[T ~int | ~int64 | ~float64](limit, ceiling T) T {
	if limit <= 0 {
		return ceiling
	}
	return min(limit, ceiling)
}
