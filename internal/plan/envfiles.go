package plan

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Given is what a lane gets of the checkout beside its base: masked .env files, and
// copies of ignored files.
type Given struct {
	Files worktree.GivenFiles
	// Hidden counts the values that the .env files hide.
	Hidden int
	// known has the person's secrets that were met on the way.
	known secrets.Known
}

// A giver holds a Given while it is being made.
type giver struct {
	given Given
	repo  *gitrepo.Repo
	from  Listing
	// dirty says that the lane starts from the checkout as it is.
	dirty  bool
	masker secrets.Masker
	say    progress.Printer
	once   onceWarner
}

// Give makes the files that a lane gets beside those of a listing's base.
func (pl *Planner) Give(ctx context.Context, l *lane.Lane, p *Plan, from Listing) (Given, error) {
	g := &giver{
		given: Given{Files: worktree.GivenFiles{}}, repo: files.Worktree(pl.Dirs, l).Repo, from: from, dirty: l.Dirty,
		masker: secrets.Masker{Visible: p.Settings.EnvVisible, Committed: secrets.Assignments{}, Replace: p.Replacer()},
		say:    pl.Progress.For(l.ID), once: pl.onceWarner(l),
	}
	for _, secret := range p.Secrets {
		g.given.known.Add(secret.Name, secret.Value)
	}
	var committed []git.Entry
	for _, file := range from.Source.Files {
		if secrets.IsEnvFile(path.Base(file.Path)) && git.IsRegular(file.Mode) && file.Size <= secrets.MaxEnvFile {
			committed = append(committed, file)
		}
	}
	committedContent := map[string][]byte{}
	err := from.Source.ReadFiles(ctx, committed, func(file git.Entry, content []byte) {
		g.masker.Committed.Add(content)
		committedContent[file.Path] = content
	})
	if err != nil {
		return Given{}, err
	}
	for _, file := range committed {
		g.maskUncommittedValues(ctx, file, committedContent[file.Path])
	}
	if err := g.maskUntracked(); err != nil {
		return Given{}, err
	}
	err = g.addCopies(ctx, p.Settings)
	return g.given, err
}

// maskUncommittedValues gives the lane a masked copy of a committed .env file, if the
// checkout's has a value to hide that is not committed. A lane that starts from the checkout as
// it is also gets one for any other change of a variable. Otherwise the lane has the file as it is committed.
func (g *giver) maskUncommittedValues(ctx context.Context, file git.Entry, committed []byte) {
	if secrets.IsTemplate(path.Base(file.Path)) {
		return
	}
	data, err := secrets.ReadEnvFile(filepath.Join(g.repo.Root, file.Path))
	if err != nil || bytes.Equal(data, committed) {
		return
	}
	masked, err := g.masker.Mask(file.Path, data)
	if err != nil && g.dirty {
		g.say.Warn("%v; the lane has that file as it is committed", err)
	}
	isWanted := len(masked.Names) > 0 || g.dirty && !haveSameVariables(data, committed)
	// If the lane starts from another commit, the checkout's file is no edit of the lane's.
	if err != nil || !isWanted || !g.from.Source.IsAtHead(ctx, file) {
		return
	}
	if len(masked.Names) > 0 {
		g.say.Warn("%s has values that are not committed (%s), so the lane's copy masks those, and an edit to it cannot be applied",
			file.Path, plain.Some(masked.Names))
	}
	g.addMasked(file.Path, masked)
}

// haveSameVariables reports whether two .env files set the same variables to the same values, in the same order.
func haveSameVariables(a, b []byte) bool {
	inA, _ := secrets.ParseEnvFile("", a) // a file that cannot be parsed sets none
	inB, _ := secrets.ParseEnvFile("", b)
	return slices.EqualFunc(inA, inB, func(x, y secrets.Var) bool { return x.Name == y.Name && x.Value == y.Value })
}

// maskUntracked gives the lane a masked copy of each .env file that git does not track.
func (g *giver) maskUntracked() error {
	for _, name := range g.from.Checkout.Untracked {
		if g.isInBase(name) {
			continue
		}
		masked, err := g.maskFile(name)
		switch {
		case err == nil:
			g.addMasked(name, masked)
		case path.Base(name) == ".env" || path.Base(name) == ".env.local":
			return err
		default:
			g.say.Warn("%v; the lane does not get that file", err)
		}
	}
	return nil
}

func (g *giver) maskFile(name string) (secrets.Masked, error) {
	data, err := secrets.ReadEnvFile(filepath.Join(g.repo.Root, name))
	if err != nil {
		return secrets.Masked{}, err
	}
	return g.masker.Mask(name, data)
}

func (g *giver) addMasked(name string, masked secrets.Masked) {
	g.given.Files[name] = worktree.GivenFile{Data: masked.Data}
	g.given.Hidden += len(masked.Names)
	for _, v := range masked.Real {
		g.given.known.AddVariable(v.Name, v.Value)
	}
	var lines []string
	for _, line := range masked.LeftOut {
		lines = append(lines, fmt.Sprintf("%s:%d", name, line))
	}
	if len(lines) > 0 {
		g.say.Warn("%s: not NAME=VALUE, so left out of the lane's copy", plain.Some(lines))
	}
}

// isInBase reports whether the base has a file of that name.
func (g *giver) isInBase(name string) bool {
	_, found := slices.BinarySearchFunc(g.from.Source.Files, name, func(e git.Entry, name string) int { return strings.Compare(e.Path, name) })
	return found
}

// isSettled reports whether the lane has its version of a file already: the base's, or a masked one.
func (g *giver) isSettled(name string) bool {
	return g.isInBase(name) || slices.Contains(g.from.Checkout.Untracked, name)
}

// Replacer gives the values of a .env file that are to work in the lane: a bound
// secret's placeholder, and the way to the lane's database and services.
func (p *Plan) Replacer() func(name, value string) (string, bool) {
	return func(name, value string) (string, bool) {
		for _, secret := range p.Secrets {
			if secret.Name == name {
				return secret.Placeholder, true
			}
		}
		return p.Services.Rewrite(name, value)
	}
}
