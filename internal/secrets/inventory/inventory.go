// Package inventory collects every secret on this host that Laneward can see,
// so that none of them gets into a bundle or into a saved copy of a lane's work.
// Make an Inventory, call its Add methods, and search with its Known.
package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Inventory is the secrets that have been collected. The zero value is empty.
type Inventory struct {
	Known secrets.Known
	// FromEnvFiles names those that come from .env files or copied files, which the person may have committed.
	FromEnvFiles []string
}

// Finder looks for the values of a checkout's secrets: in the environment, the vault and its .env files.
func Finder(dirs home.Dirs, checkout string) secrets.Finder {
	return secrets.Finder{Getenv: os.Getenv, Vault: secrets.Vault{Dir: dirs.Secrets()}, Checkout: checkout}
}

// AddVariables adds the secrets of our environment, and of what a lane is passed as NAME or NAME=VALUE.
func (inv *Inventory) AddVariables(passed []string) {
	inv.Known.AddEnviron(os.Environ())
	for _, entry := range passed {
		name, value, literal := strings.Cut(entry, "=")
		if !literal {
			value = os.Getenv(name)
		}
		inv.Known.AddVariable(name, value)
	}
}

// AddStored adds the secrets and tokens that Laneward keeps.
func (inv *Inventory) AddStored(dirs home.Dirs) error {
	token, err := os.ReadFile(dirs.TokenFile())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	inv.Known.Add("the hub's token", string(token))
	if err := inv.addVault(dirs.Secrets(), "%s"); err != nil {
		return err
	}
	return inv.addVault(dirs.Channels(), "the %s token")
}

// addVault adds the values in dir. title is the format by which messages name one.
func (inv *Inventory) addVault(dir, title string) error {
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
		inv.Known.Add(fmt.Sprintf(title, name), value)
		inv.FromEnvFiles = slices.DeleteFunc(inv.FromEnvFiles, func(other string) bool { return other == name })
	}
	return nil
}

// AddEnvFiles adds the values in the .env files of the checkout and of its submodules, committed or not.
func (inv *Inventory) AddEnvFiles(ctx context.Context, repo *gitrepo.Repo) error {
	submodules, err := repo.CheckedOutSubmodules(ctx)
	if err != nil {
		return err
	}
	for _, checkout := range append(submodules, repo) {
		if err := inv.addEnvFilesOf(ctx, checkout); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) addEnvFilesOf(ctx context.Context, repo *gitrepo.Repo) error {
	status, err := repo.Status(ctx, secrets.IsEnvFile)
	if err != nil {
		return err
	}
	others, err := repo.Unignored(ctx, repo.Root)
	if err != nil {
		return err
	}
	names := slices.Concat(status.Untracked, others)
	names = slices.DeleteFunc(names, func(name string) bool { return !secrets.IsEnvFile(path.Base(name)) })
	inTemplates, contents := secrets.Assignments{}, map[string][]byte{}
	for _, name := range names {
		// A file that cannot be read was not given to the lane either.
		data, _ := secrets.ReadEnvFile(filepath.Join(repo.Root, name))
		if secrets.IsTemplate(path.Base(name)) {
			inTemplates.Add(data)
		} else {
			contents[name] = data
		}
	}
	for name, data := range contents {
		variables, _ := secrets.ParseEnvFile(name, data)
		for _, v := range variables {
			if inTemplates.Has(v) && !secrets.LooksReal(v) {
				continue
			}
			inv.Known.AddVariable(v.Name, v.Value)
			inv.FromEnvFiles = append(inv.FromEnvFiles, v.Name)
		}
	}
	return nil
}

// AddCopies adds the ignored files that a lane was given copies of.
func (inv *Inventory) AddCopies(tree *worktree.Worktree) error {
	given, err := tree.Given()
	for name, file := range given {
		if file.Copied {
			inv.Known.AddFile(name, file.Data)
			inv.FromEnvFiles = append(inv.FromEnvFiles, name)
		}
	}
	return err
}

// AddWithoutAsking adds the secrets of a checkout's .env files, of Laneward's store, of the environment and
// of a subject's settings. It asks no password manager. If a source cannot be read, it adds the
// others all the same, and returns the first error.
func (inv *Inventory) AddWithoutAsking(ctx context.Context, dirs home.Dirs, subject lane.Subject, repo *gitrepo.Repo) error {
	envFilesErr := inv.AddEnvFiles(ctx, repo)
	storedErr := inv.AddStored(dirs)
	settings, settingsErr := config.LoadFor(dirs, subject)
	inv.AddVariables(slices.Concat(settings.EnvPass, settings.OwnVariables, subject.Spec.Env))
	for _, binding := range slices.Concat(settings.Secrets, secrets.FlagBindings(subject.Spec.Secrets)) {
		binding.Command = nil
		value, _ := Finder(dirs, subject.Checkout).Find(ctx, binding) // its sources are among those above
		inv.Known.Add(binding.Name, value)
	}
	return cmp.Or(envFilesErr, storedErr, settingsErr)
}
