package runner

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/worktree"
)

// Kept is what became of the work of a removed lane.
type Kept struct {
	ID string `json:"lane_id"`
	// Checkout is the one that the lane came from.
	Checkout string `json:"repo"`
	// Ref, in the lane's repository, is empty if there was nothing to keep.
	Ref string `json:"ref"`
	KeptPaths
}

// KeptPaths says how a copy of a lane's work differs from its change.
type KeptPaths struct {
	// Ignored lists the ignored files that the copy holds beside the change.
	Ignored []string `json:"ignored_paths"`
	// Blanked lists the files that it holds with their placeholders taken out.
	Blanked []string `json:"blanked_paths"`
	// Left lists what it does not hold: dependencies, caches, large files and masked .env files.
	Left []string `json:"dropped_paths"`
	// Secret lists the files that it does not hold because they may hold a secret.
	Secret []string `json:"secret_paths"`
}

func keptPaths(k *worktree.Kept) KeptPaths {
	return KeptPaths{Ignored: list(k.Ignored), Blanked: list(k.Blanked), Left: list(k.Left), Secret: list(k.Secret)}
}

// KeptDays is how long gc leaves a Kept.Ref alone.
const KeptDays = int(worktree.KeptFor / (24 * time.Hour))

// keep puts the lane's work under a ref. With salvage it takes what it can get.
func (h *hold) keep(ctx context.Context, salvage bool) (*Kept, error) {
	if h.lane.Pin != nil || h.lane.Partial {
		return nil, nil // its repository goes with it, or it never held any work
	}
	options := h.keepOptions(ctx, h.lane, h.tree)
	options.Salvage = salvage
	if salvage && h.store != nil { // without the store, MakeRoom has done this already
		options.MakeRoom = func() { h.dropAllButWork(ctx) }
	}
	if h.lane.Verdict != nil {
		options.Judged = h.lane.Verdict.Tree
	}
	// First, so that a kill leaves no ref that gc does not find.
	if err := h.noteKeeper(h.lane.Repository); err != nil && !salvage {
		return nil, err
	}
	kept, err := h.tree.Keep(ctx, options)
	if err != nil {
		return nil, err
	}
	if kept.Unread != nil {
		h.warn("not all of its worktree could be kept: %v", kept.Unread)
	}
	if kept.Ref == "" && len(kept.Left)+len(kept.Secret) == 0 {
		return nil, nil
	}
	return &Kept{ID: h.id, Checkout: h.lane.Checkout, Ref: kept.Ref, KeptPaths: keptPaths(kept)}, nil
}

// keepOptions says what must stay out of a copy of the lane's work. It does not use the store.
func (r *Runner) keepOptions(ctx context.Context, l *lane.Lane, tree *worktree.Worktree) worktree.KeepOptions {
	// Most lanes have no file that needs them.
	known := sync.OnceValue(func() *secrets.Known { return r.knownSecrets(ctx, l, tree.Repo) })
	return worktree.KeepOptions{
		Placeholders:     placeholdersOf(l, tree),
		IsEnvFile:        secrets.IsEnvFile,
		IsCredentialFile: secrets.IsCredentialFile,
		HoldsSecret: func(content []byte) bool {
			names, _ := known().In(bytes.NewReader(content)) // bytes are always readable
			return len(names) > 0
		},
	}
}

// knownSecrets finds the secrets that an export looks for, but wakes no password
// manager. It passes over a source that cannot be read: broken settings must not
// keep a lane from being removed, nor hide the secrets of the other sources.
func (r *Runner) knownSecrets(ctx context.Context, l *lane.Lane, repo *worktree.Repo) *secrets.Known {
	c := new(censor)
	_ = c.addEnvFiles(ctx, repo)
	_ = c.addStored(r.dirs)
	settings, _ := r.load(l)
	c.addVariables(slices.Concat(settings.EnvPass, l.Spec.Env))
	for _, binding := range slices.Concat(settings.Secrets, flagBindings(l.Spec)) {
		binding.Command = nil
		value, _ := r.finder(l).Find(ctx, binding)
		c.known.Add(binding.Name, value)
	}
	return &c.known
}

// placeholderText matches what masking puts in the place of a value or of a bound secret.
var placeholderText = regexp.MustCompile(`laneward-(masked-[\w.-]+|[0-9a-f]{40})`)

// placeholdersOf returns what the lane's .env files had in place of the person's values.
func placeholdersOf(l *lane.Lane, tree *worktree.Worktree) (texts []string) {
	masked, _ := tree.Masked()      // without that record, Keep leaves out every .env file
	password := loginOf(l).Password // of the lane's database, in place of the person's
	for _, data := range masked {
		if bytes.Contains(data, []byte(password)) {
			texts = append(texts, password)
		}
		texts = append(texts, placeholderText.FindAllString(string(data), -1)...)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}

// keepers holds a symlink to each repository that may have kept refs. With its
// lanes gone, nothing else would lead gc there.
func (r *Runner) keepers() string { return filepath.Join(r.dirs.State, "removed") }

// noteKeeper makes the link anew, so that its time is that of the last removal.
func (r *Runner) noteKeeper(repository string) error {
	if err := os.MkdirAll(r.keepers(), 0o700); err != nil {
		return err
	}
	link := filepath.Join(r.keepers(), filepath.Base(r.dirs.Cache(repository)))
	draft := link + "." + strconv.Itoa(os.Getpid())
	_ = os.Remove(draft) // left by a process that was killed
	if err := os.Symlink(repository, draft); err != nil {
		return err
	}
	return os.Rename(draft, link)
}

// DroppedRef is a Kept.Ref whose time has run out.
type DroppedRef struct {
	Repository string `json:"repository"`
	Ref        string `json:"ref"`
}

// dropKept drops the old kept refs of every repository that has had a lane
// removed, and of the current one, which may have been moved since.
func (r *Runner) dropKept(ctx context.Context) (dropped []DroppedRef, failures error) {
	drop := func(repository string) (empty bool) {
		if _, err := os.Stat(filepath.Join(repository, "HEAD")); errors.Is(err, fs.ErrNotExist) {
			return true
		}
		refs, remaining, err := (&worktree.Repo{CommonDir: repository}).DropKept(ctx, time.Now())
		for _, ref := range refs {
			dropped = append(dropped, DroppedRef{repository, ref})
		}
		failures = errors.Join(failures, err)
		return err == nil && remaining == 0
	}

	links, _ := os.ReadDir(r.keepers()) // there may be none yet
	for _, entry := range links {
		link := filepath.Join(r.keepers(), entry.Name())
		repository, err := os.Readlink(link)
		if err != nil || !drop(repository) {
			continue
		}
		// A young link may be that of a removal which is about to make its ref.
		if info, err := os.Lstat(link); err == nil && time.Since(info.ModTime()) > worktree.KeptFor {
			_ = os.Remove(link) // the next gc tries again
		}
	}
	if here, err := r.Repo(ctx, "."); err == nil {
		drop(here.CommonDir)
	}
	return dropped, failures
}
