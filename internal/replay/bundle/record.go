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
	"github.com/laneward/laneward/internal/lane/released"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
)

// Record is everything that a bundle says about its lane. Whoever made the bundle
// wrote it, so it may be false.
type Record struct {
	ID string `json:"lane_id"`
	// Base is the commit that the lane started from. Origin is the commit in the person's
	// history that Base builds on. They are equal unless Base includes the changes of
	// earlier lanes.
	Base   string `json:"base_commit"`
	Origin string `json:"origin_commit"`
	// AutoCRLF and EOL are git's core.autocrlf and core.eol, which decide the line endings
	// of a checkout.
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
	// Attempts is how many attempts the agent took to reach the verdict.
	Attempts int `json:"attempts"`

	RunConfig   lane.RunConfig   `json:"terms"`
	Status      lane.Status      `json:"status"`
	AgentResult lane.AgentResult `json:"conduct"`
	Verdict     lane.Verdict     `json:"verdict"`
	// Contacted lists the hosts that the lane asked for. Judging lists those that it asked
	// for after the agent had finished.
	Contacted             []string `json:"hosts_contacted,omitempty"`
	ContactedWhileJudging []string `json:"hosts_contacted_judging,omitempty"`
}

// These are the most that a bundle can ask for. BoundedConfig lowers a recorded limit that
// is higher.
const (
	maxMemory  = 16 << 30
	maxCPUs    = 64
	maxPids    = 1 << 15
	maxTimeout = 6 * time.Hour

	maxEntries = 1000 // in any list that a replay acts on
	maxPath    = 2048
)

var (
	objectID        = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	imageID         = regexp.MustCompile(`^([0-9a-f]{64})?$`)
	gitSettingValue = regexp.MustCompile(`^[A-Za-z0-9]{0,10}$`)
)

func (d Dir) readRecord() (*Record, error) {
	r := new(Record)
	if err := d.decode(RecordPart, r); err != nil {
		return nil, err
	}
	if err := r.Check(); err != nil {
		return nil, Invalid("%w", err)
	}
	// The first release wrote each reason as a sentence alone.
	for _, reasons := range [][]lane.Reason{r.AgentResult.Reasons, r.Verdict.Reasons, r.Verdict.Tests.Reasons} {
		released.FillReasons(reasons)
	}
	return r, nil
}

// Check refuses a record with a field that could be mistaken for a command-line
// option, a path outside the worktree or an image on the host's disk. It does not
// check free text, such as the brief.
func (r *Record) Check() error {
	cfg, judged := &r.RunConfig, []lane.Status{lane.Completed, lane.Failed, lane.WaitingApproval}
	switch {
	case slices.ContainsFunc([]string{r.Base, r.Origin, r.Verdict.Tree}, func(id string) bool { return !objectID.MatchString(id) || len(id) != len(r.Base) }):
		return errors.New("its commits and tree are not git's ids")
	case !slices.Contains(judged, r.Status):
		return fmt.Errorf("%.40q is not a verdict", r.Status)
	case !gitSettingValue.MatchString(r.AutoCRLF) || !gitSettingValue.MatchString(r.EOL):
		return errors.New("its line endings are not a setting of git's")
	case max(len(r.Owned), len(r.Masked), len(cfg.Allowed), len(cfg.Hosts), len(cfg.Setup), len(cfg.Checks), len(r.Verdict.Checks), len(cfg.TestPaths), len(cfg.Protected)) > maxEntries:
		return fmt.Errorf("a list has more than %d entries", maxEntries)
	}
	err := cmp.Or(lane.CheckID(r.ID), checkPaths(slices.Collect(maps.Keys(r.Masked))), checkRunConfig(cfg), lane.CheckAccept(r.Accept, lane.AcceptTests))
	for name := range r.Masked {
		// A masked file replaces a file of the base without showing in any tree, so only .env
		// files may be masked.
		if !secrets.IsEnvFile(path.Base(name)) {
			err = cmp.Or(err, fmt.Errorf("%.80q is masked, and is no .env file", name))
		}
	}
	for _, entry := range slices.Concat(r.Owned, cfg.TestPaths, lane.Owned(cfg.Protected)) {
		if owned, _ := lane.ParseOwned("", entry); owned != entry || entry == "" || len(entry) > maxPath {
			err = cmp.Or(err, fmt.Errorf("%.80q is not an owned path", entry))
		}
	}
	return err
}

func checkRunConfig(cfg *lane.RunConfig) error {
	for i, entry := range slices.Concat(cfg.Allowed, cfg.Hosts) {
		if normal, err := rule.Normalize(entry); err != nil || normal != entry || i >= len(cfg.Allowed) && rule.IsPreset(entry) {
			return fmt.Errorf("%.80q is not an entry of an allowlist", entry)
		}
	}
	commands, images, named := slices.Clone(cfg.Setup), []lane.ImageConfig{cfg.Image}, map[string]bool{}
	for _, check := range cfg.Checks {
		if check.Name == "" || len(check.Name) > 400 || named[check.Name] {
			return fmt.Errorf("%.80q is not the name of one check", check.Name)
		}
		commands, named[check.Name] = append(commands, check.Command), true
	}
	if db := cfg.Database; db != nil {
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
	if cfg.Image.Containerfile != "" {
		return checkPaths([]string{cfg.Image.Containerfile})
	}
	return nil
}

// checkPaths refuses a name that leaves its directory, that has a .git element, or
// whose parent directory is also listed as a file.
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

// BoundedConfig returns the recorded RunConfig, reduced to what a bundle may set: no limit
// is above its ceiling, and the allowlist has no IP addresses. It also returns the
// addresses that it removed.
func (r *Record) BoundedConfig() (cfg lane.RunConfig, addresses []string) {
	cfg = r.RunConfig
	cfg.Limits = lane.Limits{
		Memory: capLimit(cfg.Limits.Memory, maxMemory), CPUs: capLimit(cfg.Limits.CPUs, maxCPUs),
		Pids: capLimit(cfg.Limits.Pids, maxPids), Timeout: capLimit(cfg.Limits.Timeout, maxTimeout),
	}
	if r.RunConfig.Limits.CPUs == 0 {
		cfg.Limits.CPUs = 0 // the default, which has no CPU limit
	}
	cfg.Checks = slices.Clone(cfg.Checks)
	for i := range cfg.Checks {
		cfg.Checks[i].Timeout = capLimit(cfg.Checks[i].Timeout, maxTimeout)
	}
	cfg.Allowed, cfg.Hosts, cfg.HostInputs = nil, nil, lane.HostInputs{}
	for _, entry := range r.RunConfig.Allowed {
		if rule.IsAddress(entry) {
			addresses = append(addresses, entry)
		} else {
			cfg.Allowed = append(cfg.Allowed, entry)
		}
	}
	return cfg, addresses
}

// capLimit returns limit, lowered to ceiling. Zero means no limit, so it becomes
// ceiling too.
func capLimit[T ~int | ~int64 | ~float64](limit, ceiling T) T {
	if limit <= 0 {
		return ceiling
	}
	return min(limit, ceiling)
}
