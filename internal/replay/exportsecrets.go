package replay

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/secrets/inventory"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// A censor keeps this host out of a bundle: its secrets, paths and people. It
// knows only the secrets that Laneward can see, as secrets.Known finds them.
type censor struct {
	secrets inventory.Inventory
	// password is that of the lane's database, which the lane knows and may have written anywhere.
	password string
	paths    *regexp.Regexp
}

func newCensor(ctx context.Context, r *runner.Runner, locked *store.Locked, notSecret []string) (*censor, error) {
	l := locked.Lane
	c := &censor{password: services.Login(l).Password}
	settings, err := r.Planner.Settings(l.Subject())
	if err != nil {
		return nil, err
	}
	if err := c.secrets.AddEnvFiles(ctx, locked.Tree.Repo); err != nil {
		return nil, err
	}
	c.secrets.AddVariables(slices.Concat(settings.EnvPass, l.Spec.Env))
	if err := c.secrets.AddStored(r.Dirs); err != nil {
		return nil, err
	}
	for _, b := range slices.Concat(settings.Secrets, secrets.FlagBindings(l.Spec.Secrets)) {
		// No password manager is woken for a secret that the lane did not have.
		if !slices.Contains(l.Verdict.RunConfig.HostInputs.Secrets, b.Name) && !agent.Named(l.Spec.Agent).HasKey(b.Name) {
			b.Command = nil
		}
		value, err := inventory.Finder(r.Dirs, l.Checkout).Find(ctx, b)
		if err != nil {
			return nil, err
		}
		c.secrets.Known.Add(b.Name, value)
	}
	c.secrets.Known.Forget(notSecret...)

	own, _ := os.UserHomeDir() // without one, no path is beneath it
	paths := []string{own, l.Checkout, l.Repository, l.LogDir, r.Dirs.State, r.Dirs.Data, r.Dirs.Config}
	for _, entry := range slices.Concat(settings.Mounts, l.Spec.Mounts) {
		source, _, _ := strings.Cut(entry, ":")
		paths = append(paths, filepath.Dir(source))
	}
	c.paths, err = anyPath(paths)
	return c, err
}

// anyPath matches the longest of some directories where a path begins with it.
func anyPath(dirs []string) (*regexp.Regexp, error) {
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return len(dir) < 2 })
	slices.SortFunc(dirs, func(a, b string) int { return len(b) - len(a) })
	for i, dir := range dirs {
		dirs[i] = regexp.QuoteMeta(strings.ToValidUTF8(dir, "\ufffd"))
	}
	return regexp.Compile(`\B(?:` + strings.Join(dirs, "|") + `)\b`)
}

func (c *censor) redactValues(text string) string {
	return strings.ReplaceAll(c.secrets.Known.Redact(text), c.password, secrets.Redacted)
}

func (c *censor) redact(text string) string {
	return c.paths.ReplaceAllLiteralString(c.redactValues(text), "...")
}

func (x *export) redactReasons(reasons []lane.Reason) (redacted []lane.Reason) {
	for _, r := range reasons {
		for _, d := range x.lane.Decisions {
			if !d.Approved && r == d.Rejection() {
				d.By = "" // a bundle names nobody
				r = d.Rejection()
			}
		}
		r.Output, r.Path = x.censor.redact(r.Output), x.censor.redact(r.Path)
		// A setup command is in the recorded settings as it is, and a replay matches the reason with those.
		if r.Kind != lane.KindSetup {
			r.Detail, r.Step = x.censor.redact(r.Detail), x.censor.redact(r.Step)
		}
		redacted = append(redacted, r)
	}
	return redacted
}

// refuse stops the export if any of texts holds a secret.
func (c *censor) refuse(where string, texts ...string) error {
	names, _ := c.secrets.Known.In(strings.NewReader(strings.Join(texts, "\n"))) // a string is always readable
	if len(names) == 0 {
		return nil
	}
	return holdsSecret(where, names[0]).Hint("take it out and run the lane again; if it is no secret: --not-secret %s", names[0])
}

func holdsSecret(where, name string) *fault.Error {
	return fault.Input("nothing was written: the value of %s is in %s", name, where)
}

// vetFiles refuses a secret that the change brings into a file. found names those in each blob.
func (x *export) vetFiles(shipped *worktree.ExportedObjects, found map[string][]string) error {
	before := map[string][]string{}
	for _, e := range shipped.Source {
		before[e.Path] = found[e.OID]
	}
	for _, e := range shipped.Changed {
		if err := x.censor.refuse("the name of a changed file", e.Path); err != nil {
			return err
		}
		for _, name := range found[e.OID] {
			if !slices.Contains(before[e.Path], name) {
				return holdsSecret(e.Path, name).
					Hint("take it out of the file in %s, then: laneward check %s; if it is no secret: --not-secret %s", x.tree.Path(), x.lane.ID, name)
			}
		}
		if err := x.vetCommitted(e.Path, found[e.OID], "the lane changed that file, so a thin bundle holds it too"); err != nil {
			return err
		}
	}
	if x.options.Thin {
		return nil
	}
	for _, e := range shipped.Source {
		const fix = "--thin leaves the source out"
		if _, masked := x.record.Masked[e.Path]; masked && len(found[e.OID]) == 0 {
			x.say.Warn("%s is committed, so the bundle holds its values; %s", e.Path, fix)
		} else if err := x.vetCommitted(e.Path, found[e.OID], fix); err != nil {
			return err
		}
	}
	return nil
}

// vetCommitted refuses a committed secret that is Laneward's own, and warns of one from a .env file.
func (x *export) vetCommitted(file string, names []string, fix string) error {
	for _, name := range names {
		if !slices.Contains(x.censor.secrets.FromEnvFiles, name) {
			return holdsSecret(file+", which is committed", name).Hint("%s; if it is no secret: --not-secret %s", fix, name)
		}
	}
	if len(names) > 0 {
		x.say.Warn("%s is committed, so the bundle holds the value of %s; %s", file, strings.Join(names, ", "), fix)
	}
	return nil
}
