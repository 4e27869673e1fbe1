package plan

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Listing names the files that a lane is made from.
type Listing struct {
	Base []git.Entry
	// Checkout is the state of the person's checkout. Its Untracked has only the .env files.
	Checkout worktree.Status
}

// StartListing asks git in the background. The caller must wait for the answer.
func StartListing(ctx context.Context, repo *worktree.Repo, base string) (wait func() (Listing, error)) {
	var found Listing
	var asking errgroup.Group
	asking.Go(func() (err error) {
		found.Base, err = repo.Files(ctx, base)
		return err
	})
	asking.Go(func() (err error) {
		found.Checkout, err = repo.Status(ctx, secrets.IsEnvFile)
		return err
	})
	return func() (Listing, error) {
		err := asking.Wait()
		return found, err
	}
}

// EnvFiles are a lane's copies of the repository's .env files.
type EnvFiles struct {
	// Masked has their contents, by path.
	Masked map[string][]byte
	// Hidden counts the values that they hide.
	Hidden int
}

func (e *EnvFiles) add(name string, masked secrets.Masked) {
	e.Masked[name] = masked.Data
	e.Hidden += len(masked.Names)
}

// MaskEnvFiles makes the lane's copies of the .env files in a listing.
func (pl *Planner) MaskEnvFiles(ctx context.Context, l *lane.Lane, p *Plan, from Listing) (EnvFiles, error) {
	repo, say := files.Worktree(pl.Dirs, l).Repo, pl.Progress.For(l.ID)
	masker := secrets.Masker{Visible: p.Settings.EnvVisible, Replace: p.Replacer(l)}
	result := EnvFiles{Masked: map[string][]byte{}}
	for _, entry := range from.Base {
		if !isCommittedEnvFile(entry) {
			continue
		}
		data, err := repo.Blob(ctx, entry.OID)
		if err != nil {
			return EnvFiles{}, err
		}
		masked, err := masker.Mask(entry.Path, data)
		if err != nil {
			say.Warn("%v; it is committed, so the lane gets it as it is", err)
		} else if len(masked.Names) > 0 {
			say.Warn("%s is committed: the lane's copy is masked, but it can read the values in git history", entry.Path)
			result.add(entry.Path, masked)
		}
	}
	for _, name := range from.Checkout.Untracked {
		if slices.ContainsFunc(from.Base, func(e git.Entry) bool { return e.Path == name }) {
			continue
		}
		masked, err := maskFile(masker, repo.Root, name)
		switch {
		case err == nil:
			result.add(name, masked)
		case path.Base(name) == ".env" || path.Base(name) == ".env.local":
			return EnvFiles{}, err
		default: // such as .env.gpg, or an editor's .env.swp
			say.Warn("%v; the lane does not get that file", err)
		}
	}
	return result, nil
}

func isCommittedEnvFile(entry git.Entry) bool {
	name := path.Base(entry.Path)
	isRegular := strings.HasPrefix(entry.Mode, "100")
	return secrets.IsEnvFile(name) && !secrets.IsTemplate(name) && isRegular && entry.Size <= secrets.MaxEnvFile
}

func maskFile(masker secrets.Masker, root, name string) (secrets.Masked, error) {
	data, err := secrets.ReadEnvFile(filepath.Join(root, name))
	if err != nil {
		return secrets.Masked{}, err
	}
	return masker.Mask(name, data)
}

// Replacer gives the values of a .env file that are to work in the lane: a bound
// secret's placeholder, and the way to the lane's database.
func (p *Plan) Replacer(l *lane.Lane) func(name, value string) (string, bool) {
	return func(name, value string) (string, bool) {
		for _, secret := range p.Secrets {
			if secret.Name == name {
				return secret.Placeholder, true
			}
		}
		if !p.Database.Enabled {
			return "", false
		}
		return services.Login(l).Rewrite(name, value)
	}
}
