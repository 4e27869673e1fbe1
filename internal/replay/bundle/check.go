package bundle

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

const (
	maxEntries = 1000 // in any list that a replay acts on
	maxPath    = 2048
)

var (
	objectID        = lazyregexp.New(`^([0-9a-f]{40}|[0-9a-f]{64})$`)
	imageID         = lazyregexp.New(`^([0-9a-f]{64})?$`)
	gitSettingValue = lazyregexp.New(`^[A-Za-z0-9]{0,10}$`)
)

// Check refuses a record with a field that could be mistaken for a command-line
// option, a path outside the worktree or an image on the host's disk. It does not
// check free text, such as the brief.
func (r *Record) Check() error {
	cfg := &r.RunConfig
	isNotObjectID := func(id string) bool { return !objectID.MatchString(id) || len(id) != len(r.Base) }
	longestList := max(len(r.Owned), len(r.Masked), len(cfg.Allowed), len(cfg.Hosts), len(cfg.Setup), len(cfg.Checks),
		len(r.Verdict.Checks), len(cfg.Env), len(cfg.TestPaths), len(cfg.Protected), len(r.Submodules), len(r.Revisions))
	switch {
	case slices.ContainsFunc([]string{r.Base, r.Origin, r.Verdict.Tree}, isNotObjectID):
		return errors.New("its commits and tree are not git's ids")
	case slices.ContainsFunc(r.Submodules, func(pin submodule.Pin) bool { return isNotObjectID(pin.Commit) || !submodule.IsPlainPath(pin.Path) }):
		return errors.New("a submodule is not a commit at a path in the worktree")
	case !slices.Contains([]lane.Status{lane.Completed, lane.Failed, lane.WaitingApproval}, r.Status):
		return fmt.Errorf("%.40q is not a verdict", r.Status)
	case !gitSettingValue.MatchString(r.AutoCRLF) || !gitSettingValue.MatchString(r.EOL):
		return errors.New("its line endings are not a setting of git's")
	case longestList > maxEntries:
		return fmt.Errorf("a list has more than %d entries", maxEntries)
	}
	// These checks do not depend on each other. The first failure is reported.
	return cmp.Or(
		lane.CheckID(r.ID),
		checkMasked(slices.Collect(maps.Keys(r.Masked))),
		checkAllowlist(cfg),
		checkInstall(cfg.Install),
		checkCommands(cfg),
		checkVariables(cfg.Env),
		checkImages(cfg),
		config.CheckRecordedServers(*cfg),
		checkUsage(r.Usage, r.Budget),
		lane.CheckAccept(r.Accept, lane.AcceptTests),
		checkOwned(slices.Concat(r.Owned, cfg.TestPaths, ownership.Owned(cfg.Protected))),
	)
}

// checkMasked lets only .env files be masked, because a masked file replaces a
// file of the base without showing in any tree.
func checkMasked(names []string) error {
	if err := checkPaths(names); err != nil {
		return err
	}
	for _, name := range names {
		if !secrets.IsEnvFile(path.Base(name)) {
			return fmt.Errorf("%.80q is masked, and is no .env file", name)
		}
	}
	return nil
}

// checkOwned refuses an entry that is not in the form that Laneward stores.
func checkOwned(entries []string) error {
	for _, entry := range entries {
		parsed, _ := ownership.ParseOwned("", entry) // after an error it is ""
		if parsed != entry || entry == "" || len(entry) > maxPath {
			return fmt.Errorf("%.80q is not an owned path", entry)
		}
	}
	return nil
}

// checkAllowlist refuses an entry that is not in its normal form, and a preset among the expanded hosts.
func checkAllowlist(cfg *lane.RunConfig) error {
	for i, entry := range slices.Concat(cfg.Allowed, cfg.Hosts) {
		isExpanded := i >= len(cfg.Allowed)
		normal, err := rule.Normalize(entry)
		if err != nil || normal != entry || isExpanded && rule.IsPreset(entry) {
			return fmt.Errorf("%.80q is not an entry of an allowlist", entry)
		}
	}
	return nil
}

// checkInstall refuses too many steps or inputs, and an input that is not in the form that Laneward stores.
func checkInstall(steps []lane.InstallStep) error {
	if len(steps) > lane.MaxInstallSteps {
		return fmt.Errorf("it has more than %d install steps", lane.MaxInstallSteps)
	}
	var inputs []string
	for _, step := range steps {
		inputs = append(inputs, step.Inputs...)
	}
	if len(inputs) > maxEntries {
		return fmt.Errorf("its install steps have more than %d inputs", maxEntries)
	}
	for _, input := range inputs {
		parsed, err := lane.ParseInput(input)
		if err != nil || parsed != input || len(input) > maxPath {
			return fmt.Errorf("%.80q is not an input of an install step", input)
		}
	}
	return nil
}

// checkCommands refuses a check without a name of its own, and a command that cannot be run.
func checkCommands(cfg *lane.RunConfig) error {
	commands := slices.Concat(lane.InstallCommands(cfg.Install), cfg.Setup, cfg.Migrations())
	named := map[string]bool{}
	for _, check := range cfg.Checks {
		if check.Name == "" || len(check.Name) > 400 || named[check.Name] {
			return fmt.Errorf("%.80q is not the name of one check", check.Name)
		}
		named[check.Name] = true
		commands = append(commands, check.Command)
	}
	for _, argv := range commands {
		if len(argv) == 0 || argv[0] == "" || strings.Contains(strings.Join(argv, ""), "\x00") {
			return errors.New("a command is empty or holds a NUL")
		}
	}
	return nil
}

// checkVariables refuses a variable that env.set would.
func checkVariables(env []string) error {
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if err := secrets.CheckLiteral(name, value); err != nil {
			return err
		}
	}
	return nil
}

// checkImages refuses an image that would be read from the host's disk, and a Containerfile outside its context.
func checkImages(cfg *lane.RunConfig) error {
	images := []lane.ImageConfig{cfg.Image}
	if cfg.Database != nil {
		images = append(images, cfg.Database.Image)
	}
	for _, service := range cfg.Services {
		images = append(images, service.Image)
	}
	for _, image := range images {
		if !imageID.MatchString(image.ID) || image.Name != "" && !config.IsPlainImage(image.Name) {
			return fmt.Errorf("%.80q is not a plain image reference", cmp.Or(image.Name, image.ID))
		}
	}
	if err := config.CheckPackages(cfg.Image.Packages...); err != nil {
		return err
	}
	if err := (config.Build{Args: cfg.Image.Args, Target: cfg.Image.Target}).Check(); err != nil {
		return err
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
