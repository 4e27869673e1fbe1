package replay

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/secrets/inventory"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
)

// A redactor keeps this host's secrets and paths out of a bundle. It knows only the
// secrets that Laneward can see, and does not find one that is split, hashed or encoded.
type redactor struct {
	secrets inventory.Inventory
	// databasePassword is that of the lane's database. The lane knows it and may have
	// written it anywhere, so it is redacted from text but never stops an export.
	databasePassword string
	hostPaths        *regexp.Regexp
}

// newRedactor collects the secrets and paths to look for. It leaves out the variables in notSecret.
func newRedactor(ctx context.Context, r *runner.Runner, locked *store.Locked, notSecret []string) (*redactor, error) {
	l := locked.Lane
	settings, err := r.Planner.Settings(l.Subject())
	if err != nil {
		return nil, err
	}
	found, err := collectSecrets(ctx, r.Dirs, locked, settings)
	if err != nil {
		return nil, err
	}
	for name, values := range r.Planner.KeysInAgentSettings(ctx, l, settings) {
		for _, value := range values {
			found.Known.Add(name, value)
		}
	}
	found.Known.Forget(notSecret...)

	userHome, _ := os.UserHomeDir() // if there is none, no path is beneath it
	dirs := []string{userHome, l.Checkout, l.Repository, l.LogDir, r.Dirs.State, r.Dirs.Data, r.Dirs.Config}
	for _, mount := range slices.Concat(settings.Mounts, l.Spec.Mounts) {
		source, _, _ := strings.Cut(mount, ":")
		dirs = append(dirs, filepath.Dir(source))
	}
	hostPaths, err := matchDirs(dirs)
	if err != nil {
		return nil, err
	}
	return &redactor{secrets: *found, databasePassword: services.Login(l).Password, hostPaths: hostPaths}, nil
}

// collectSecrets fails if a source cannot be read, since a secret of that source could then get into the bundle.
func collectSecrets(ctx context.Context, dirs home.Dirs, locked *store.Locked, settings config.Settings) (*inventory.Inventory, error) {
	l, found := locked.Lane, new(inventory.Inventory)
	if err := found.AddEnvFiles(ctx, locked.Tree.Repo); err != nil {
		return nil, err
	}
	if err := found.AddCopies(locked.Tree); err != nil {
		return nil, err
	}
	found.AddVariables(slices.Concat(settings.EnvPass, settings.OwnVariables, l.Spec.Env))
	if err := found.AddStored(dirs); err != nil {
		return nil, err
	}
	bindings := slices.Concat(settings.Secrets, secrets.FlagBindings(l.Spec.Secrets))
	if key := l.Spec.Endpoint.Key; key != "" { // a gateway's key may have any name
		bindings = append(bindings, secrets.Binding{Name: key})
	}
	for _, binding := range bindings {
		isAgents := binding.Name == l.Spec.Endpoint.Key || settings.Agents.Named(l.Spec.Agent).HasKey(binding.Name)
		laneHadIt := isAgents || slices.Contains(l.Verdict.RunConfig.HostInputs.Secrets, binding.Name)
		if !laneHadIt {
			binding.Command = nil // so that no password manager asks the person for it
		}
		value, err := inventory.Finder(dirs, l.Checkout).Find(ctx, binding)
		if err != nil {
			return nil, err
		}
		found.Known.Add(binding.Name, value)
	}
	return found, nil
}

// matchDirs returns a pattern that matches any of dirs at the start of a path. It
// prefers the longest, and skips "", "." and "/", which would match everywhere.
func matchDirs(dirs []string) (*regexp.Regexp, error) {
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return len(dir) < 2 })
	slices.SortFunc(dirs, func(a, b string) int { return len(b) - len(a) })
	for i, dir := range dirs {
		dirs[i] = regexp.QuoteMeta(strings.ToValidUTF8(dir, "\ufffd"))
	}
	return regexp.Compile(`\B(?:` + strings.Join(dirs, "|") + `)\b`)
}

// redactSecrets returns text without the values of secrets.
func (r *redactor) redactSecrets(text string) string {
	return strings.ReplaceAll(r.secrets.Known.Redact(text), r.databasePassword, secrets.Redacted)
}

// redact is redactSecrets, and also puts "..." in place of this host's directories.
func (r *redactor) redact(text string) string {
	return r.hostPaths.ReplaceAllLiteralString(r.redactSecrets(text), "...")
}

// refuseSecrets returns an error if any of texts holds a secret. where names the texts for the person.
func (r *redactor) refuseSecrets(where string, texts ...string) error {
	names, _ := r.secrets.Known.FindIn(strings.NewReader(strings.Join(texts, "\n"))) // a string is always readable
	if len(names) == 0 {
		return nil
	}
	return errHoldsSecret(where, names[0]).Hint("take it out and run the lane again; if it is no secret: --not-secret %s", names[0])
}

func errHoldsSecret(where, name string) *fault.Error {
	return fault.Input("nothing was written: the value of %s is in %s", name, where)
}
