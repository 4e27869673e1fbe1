package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// A censor keeps this host out of a bundle: its secrets, paths and people. It
// knows only the secrets that Laneward can see, as secrets.Known finds them.
type censor struct {
	known secrets.Known
	// inEnvFiles names the secrets that come from .env files, which the person may have committed.
	inEnvFiles []string
	// password is that of the lane's database, which the lane knows and may have written anywhere.
	password string
	paths    *regexp.Regexp
}

func (h *hold) newCensor(ctx context.Context, notSecret []string) (*censor, error) {
	l := h.lane
	c := &censor{password: loginOf(l).Password}
	settings, err := h.settingsOf(l)
	if err != nil {
		return nil, err
	}
	if err := c.addEnvFiles(ctx, h.tree.Repo); err != nil {
		return nil, err
	}
	c.addVariables(slices.Concat(settings.EnvPass, l.Spec.Env))
	if err := c.addStored(h.dirs); err != nil {
		return nil, err
	}
	for _, b := range slices.Concat(settings.Secrets, flagBindings(l.Spec)) {
		// No password manager is woken for a secret that the lane did not have.
		if !slices.Contains(l.Verdict.RunConfig.HostInputs.Secrets, b.Name) && !isKeyOf(presetOf(l.Spec), b.Name) {
			b.Command = nil
		}
		value, err := h.finder(l).Find(ctx, b)
		if err != nil {
			return nil, err
		}
		c.known.Add(b.Name, value)
	}
	c.known.Forget(notSecret...)

	own, _ := os.UserHomeDir() // without one, no path is beneath it
	paths := []string{own, l.Checkout, l.Repository, l.LogDir, h.dirs.State, h.dirs.Data, h.dirs.Config}
	for _, entry := range slices.Concat(settings.Mounts, l.Spec.Mounts) {
		source, _, _ := strings.Cut(entry, ":")
		paths = append(paths, filepath.Dir(source))
	}
	c.paths, err = anyPath(paths)
	return c, err
}

// addVariables adds the secrets of our environment, and of what a lane is passed as NAME or NAME=VALUE.
func (c *censor) addVariables(passed []string) {
	c.known.AddEnviron(os.Environ())
	for _, entry := range passed {
		name, value, literal := strings.Cut(entry, "=")
		if !literal {
			value = os.Getenv(name)
		}
		c.known.AddVariable(name, value)
	}
}

// addStored learns the secrets and tokens that Laneward keeps.
func (c *censor) addStored(dirs home.Dirs) error {
	token, err := os.ReadFile(dirs.Token())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.known.Add("the hub's token", string(token))
	for dir, title := range map[string]string{dirs.Secrets(): "%s", dirs.Channels(): "the %s token"} {
		vault := secrets.Vault{Dir: dir}
		names, err := vault.Names()
		if err != nil {
			return err
		}
		for _, name := range names {
			value, err := vault.Get(name)
			if err != nil {
				return err
			}
			c.known.Add(fmt.Sprintf(title, name), value)
			c.inEnvFiles = slices.DeleteFunc(c.inEnvFiles, func(other string) bool { return other == name })
		}
	}
	return nil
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

// addEnvFiles learns the values in the checkout's .env files, tracked or not.
func (c *censor) addEnvFiles(ctx context.Context, repo *worktree.Repo) error {
	status, err := repo.Status(ctx, secrets.IsEnvFile)
	if err != nil {
		return err
	}
	others, err := repo.Unignored(ctx, repo.Root)
	if err != nil {
		return err
	}
	for _, name := range slices.Concat(status.Untracked, others) {
		if base := path.Base(name); !secrets.IsEnvFile(base) || secrets.IsTemplate(base) {
			continue
		}
		// One that cannot be read was not given to the lane either.
		data, _ := secrets.ReadEnvFile(filepath.Join(repo.Root, name))
		vars, _ := secrets.Parse(name, data)
		for _, v := range vars {
			c.known.AddVariable(v.Name, v.Value)
			c.inEnvFiles = append(c.inEnvFiles, v.Name)
		}
	}
	return nil
}

func (c *censor) redactValues(text string) string {
	return strings.ReplaceAll(c.known.Redact(text), c.password, secrets.Redacted)
}

func (c *censor) redact(text string) string {
	return c.paths.ReplaceAllLiteralString(c.redactValues(text), "...")
}

func (x *export) redactReasons(reasons []lane.Reason) (redacted []lane.Reason) {
	for _, r := range reasons {
		for _, d := range x.lane.Decisions {
			if rest, ok := strings.CutPrefix(r.Detail, "rejected by "+d.By); ok && r.Kind == lane.KindRejected && !d.Approved {
				r.Detail = "rejected" + rest
			}
		}
		if r.Output = x.redact(r.Output); r.Kind != lane.KindSetup { // which quotes the terms, and is matched with them
			r.Detail = x.redact(r.Detail)
		}
		redacted = append(redacted, r)
	}
	return redacted
}

// refuse stops the export if any of texts holds a secret.
func (c *censor) refuse(where string, texts ...string) error {
	names, _ := c.known.In(strings.NewReader(strings.Join(texts, "\n"))) // a string is always readable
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
		if err := x.refuse("the name of a changed file", e.Path); err != nil {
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
	if x.Thin {
		return nil
	}
	for _, e := range shipped.Source {
		const fix = "--thin leaves the source out"
		if _, masked := x.record.Masked[e.Path]; masked && len(found[e.OID]) == 0 {
			x.warn("%s is committed, so the bundle holds its values; %s", e.Path, fix)
		} else if err := x.vetCommitted(e.Path, found[e.OID], fix); err != nil {
			return err
		}
	}
	return nil
}

// vetCommitted refuses a committed secret that is Laneward's own, and warns of one from a .env file.
func (x *export) vetCommitted(file string, names []string, fix string) error {
	for _, name := range names {
		if !slices.Contains(x.inEnvFiles, name) {
			return holdsSecret(file+", which is committed", name).Hint("%s; if it is no secret: --not-secret %s", fix, name)
		}
	}
	if len(names) > 0 {
		x.warn("%s is committed, so the bundle holds the value of %s; %s", file, strings.Join(names, ", "), fix)
	}
	return nil
}
