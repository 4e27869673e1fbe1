package removal

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/secrets/inventory"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// KeptDays is how long gc leaves a Kept.Ref alone.
const KeptDays = int(worktree.KeptRefLifetime / (24 * time.Hour))

// Kept is what became of the work of a removed lane.
type Kept struct {
	ID string `json:"lane_id"`
	// Checkout is the one that the lane came from.
	Checkout string `json:"repo"`
	// Ref is in the lane's repository. It is empty if there was nothing to keep.
	Ref string `json:"ref"`
	KeptPaths
	// Drafts names what the person had written to the lane and not sent, such as "2 comments". None of it is kept.
	Drafts []string `json:"dropped_drafts"`
}

func newKept(of lane.Subject, k *worktree.Kept) *Kept {
	return &Kept{ID: of.Lane, Checkout: of.Checkout, Ref: k.Ref, KeptPaths: keptPaths(k), Drafts: []string{}}
}

// KeptPaths says how a copy of a lane's work differs from its change.
type KeptPaths struct {
	// Ignored lists the ignored files that the copy holds beside the change.
	Ignored []string `json:"ignored_paths"`
	// Blanked lists the files that it holds with their placeholders taken out.
	Blanked []string `json:"blanked_paths"`
	// Omitted lists what it does not hold: dependencies, caches, large files and masked .env files.
	Omitted []string `json:"dropped_paths"`
	// Secret lists the files that it does not hold because they may hold a secret.
	Secret []string `json:"secret_paths"`
}

func keptPaths(k *worktree.Kept) KeptPaths {
	return KeptPaths{Ignored: nonnil.List(k.Ignored), Blanked: nonnil.List(k.Blanked), Omitted: nonnil.List(k.Omitted), Secret: nonnil.List(k.Secret)}
}

// work is all that it takes to copy a lane's work. It does not need the lane's record.
type work struct {
	dirs    home.Dirs
	subject lane.Subject
	tree    *worktree.Worktree
	// databasePassword is that of the lane's database, or "" if it is not known.
	databasePassword string
}

// workFromFiles describes a lane's work as far as its files tell. After an
// error, the result says only where those files are, and its tree has no Repo.
func workFromFiles(dirs home.Dirs, id string) (work, error) {
	w := work{dirs: dirs, subject: lane.Subject{Lane: id}, tree: &worktree.Worktree{Dir: files.Dir(dirs, id)}}
	found, err := worktree.FromDir(w.tree.Dir)
	if err != nil {
		return w, err
	}
	w.subject.Checkout, w.subject.Repository = found.Repo.Root, found.Repo.CommonDir
	w.tree = worktreeIn(dirs, id, found.Repo.Root, found.Repo.CommonDir)
	w.tree.Base = found.Base
	return w, nil
}

// worktreeIn describes the worktree that a lane of that id has, or had, in a repository.
func worktreeIn(dirs home.Dirs, id, checkout, repository string) *worktree.Worktree {
	return &worktree.Worktree{
		Repo: &gitrepo.Repo{Root: checkout, CommonDir: repository},
		Dir:  files.Dir(dirs, id), Branch: lane.BranchOf(id), Cache: files.GitCache(dirs, repository),
	}
}

// keep puts the work under a ref. It returns nil if it kept nothing and left nothing out.
func (w work) keep(ctx context.Context, options worktree.KeepOptions, say progress.Printer) (*Kept, error) {
	// This comes first, so that a kill leaves no ref that gc cannot find.
	if err := noteKeptIn(w.dirs, w.subject.Repository); err != nil && !options.Salvage {
		return nil, err
	}
	kept, err := w.tree.Keep(ctx, options)
	if err != nil {
		return nil, err
	}
	if kept.ReadErr != nil {
		say.Warn("not all of its worktree could be kept: %v", kept.ReadErr)
	}
	if kept.Ref == "" && len(kept.Omitted)+len(kept.Secret) == 0 {
		return nil, nil
	}
	return newKept(w.subject, kept), nil
}

// keepOptions says what must stay out of a copy of the work.
func (w work) keepOptions(ctx context.Context) worktree.KeepOptions {
	// Most lanes have no file that has to be searched.
	known := sync.OnceValue(func() *secrets.Known { return w.knownSecrets(ctx) })
	return worktree.KeepOptions{
		Placeholders:     w.placeholders(),
		IsEnvFile:        secrets.IsEnvFile,
		IsCredentialFile: secrets.IsCredentialFile,
		HoldsSecret: func(content []byte) bool {
			names, _ := known().FindIn(bytes.NewReader(content)) // bytes are always readable
			return len(names) > 0
		},
	}
}

// knownSecrets finds the secrets to look for, without asking a password manager.
// It passes over a source that cannot be read: broken settings must not keep a
// lane from being removed, nor hide the secrets of the other sources.
func (w work) knownSecrets(ctx context.Context) *secrets.Known {
	var found inventory.Inventory
	_ = found.AddWithoutAsking(ctx, w.dirs, w.subject, w.tree.Repo)
	_ = found.AddCopies(w.tree)
	return &found.Known
}

// placeholderText matches what masking puts in the place of a value or of a bound secret.
var placeholderText = lazyregexp.New(`laneward-(masked-[\w.-]+|[0-9a-f]{40})`)

// placeholders returns what the lane's .env files had in place of the person's values.
func (w work) placeholders() (texts []string) {
	given, _ := w.tree.Given() // without that record, Keep leaves out every .env file
	for _, file := range given {
		if w.databasePassword != "" && bytes.Contains(file.Data, []byte(w.databasePassword)) {
			texts = append(texts, w.databasePassword)
		}
		texts = append(texts, placeholderText.FindAllString(string(file.Data), -1)...)
	}
	slices.Sort(texts)
	return slices.Compact(texts)
}
