package replay

import (
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/submodule"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// blobSecrets has the names of the secrets in each file's content, by the id of its git blob.
type blobSecrets map[string][]string

// addObjects adds the git objects of the change and, unless the bundle is thin, those of the base.
func (e *exporter) addObjects(ctx context.Context) (err error) {
	if err := e.refuseCopies(ctx); err != nil {
		return err
	}
	found := blobSecrets{}
	findSecrets := func(oid string, content io.Reader) error {
		names, err := e.redactor.secrets.Known.FindIn(content)
		if len(names) > 0 {
			found[oid] = append(found[oid], names...)
		}
		return err
	}
	// Export writes both parts in one call, so one Put has to run inside the other.
	var objects *transfer.Exported
	writeBoth := func(source io.Writer) error {
		return e.parts.Put(bundle.Change, func(change io.Writer) (err error) {
			objects, err = e.tree.Objects().Export(ctx, e.record.Origin, e.record.Verdict.Tree, source, change, findSecrets)
			return err
		})
	}
	if e.options.Thin {
		err = writeBoth(io.Discard)
	} else {
		err = e.parts.Put(bundle.Source, writeBoth)
	}
	if err != nil {
		return err
	}
	e.record.AutoCRLF, e.record.EOL, e.record.SourceLFS = objects.AutoCRLF, objects.EOL, objects.SourceLFS
	e.record.Submodules = objects.Submodules

	if err := e.checkChangedFiles(objects, found); err != nil {
		return err
	}
	if err := e.warnOfUncommitted(ctx); err != nil {
		return err
	}
	if e.options.Thin {
		return refuseMovedSubmodules(objects)
	}
	return e.checkSourceFiles(objects, found)
}

// warnOfUncommitted names the files of the person's that the bundle holds although they were never committed.
func (e *exporter) warnOfUncommitted(ctx context.Context) error {
	if e.record.Origin == e.record.Base {
		return nil
	}
	names, err := e.tree.UncommittedInBase(ctx, e.record.Origin)
	if len(names) > 0 {
		e.say.Warn("the bundle holds the uncommitted work that the lane started from, in %s", plain.Some(names))
	}
	return err
}

// refuseMovedSubmodules refuses a thin bundle whose base has a submodule at another commit than
// its origin has. A replay finds the submodules of a thin bundle through the origin.
func refuseMovedSubmodules(objects *transfer.Exported) error {
	for _, entry := range objects.Changed {
		if slices.Contains(objects.Submodules, submodule.Pin{Path: entry.Path, Commit: entry.OID}) {
			return fault.Input("nothing was written: the lane has the submodule %s at a commit that your history does not pin", plain.Line(entry.Path)).
				Hint("bundle it without --thin")
		}
	}
	return nil
}

// refuseCopies returns an error if the change holds one of the person's ignored files that the lane was given.
func (e *exporter) refuseCopies(ctx context.Context) error {
	names, err := e.tree.CopiesIn(ctx, e.record.Verdict.Tree)
	if len(names) == 0 {
		return err
	}
	return fault.Input("nothing was written: the change holds a copy of an ignored file of yours, in %s", plain.Some(names)).
		Hint("take that out of %s, then: laneward check %s", e.tree.Path(), e.lane.ID)
}

// checkChangedFiles refuses a secret that the change has put into a file, or into a file's name.
func (e *exporter) checkChangedFiles(objects *transfer.Exported, found blobSecrets) error {
	committed := map[string][]string{} // the secrets that each path had before the change
	inSource := map[string]bool{}      // by blob id, since a file may only have been renamed
	for _, file := range objects.Source {
		committed[file.Path] = found[file.OID]
		inSource[file.OID] = true
	}
	for _, file := range objects.Changed {
		if err := e.redactor.refuseSecrets("the name of a changed file", file.Path); err != nil {
			return err
		}
		for _, name := range found[file.OID] {
			if !inSource[file.OID] && !slices.Contains(committed[file.Path], name) {
				return errHoldsSecret(file.Path, name).
					Hint("take it out of the file in %s, then: laneward check %s; if it is no secret: --not-secret %s", e.tree.Path(), e.lane.ID, name)
			}
		}
		if err := e.checkCommittedSecrets(file.Path, found[file.OID], "the lane changed that file, so a thin bundle holds it too"); err != nil {
			return err
		}
	}
	return nil
}

// checkSourceFiles looks for secrets in the files of the base, and warns of each .env file among them.
func (e *exporter) checkSourceFiles(objects *transfer.Exported, found blobSecrets) error {
	const advice = "--thin leaves the source out"
	for _, file := range objects.Source {
		name := path.Base(file.Path)
		isEnvFile := git.IsRegular(file.Mode) && secrets.IsEnvFile(name) && !secrets.IsTemplate(name)
		if isEnvFile && len(found[file.OID]) == 0 {
			e.say.Warn("%s is committed, so the bundle holds its values; %s", file.Path, advice)
		}
		if err := e.checkCommittedSecrets(file.Path, found[file.OID], advice); err != nil {
			return err
		}
	}
	return nil
}

// checkCommittedSecrets takes the names of the secrets that the person has committed
// in a file. It only warns of those that come from a .env file, and refuses any other.
func (e *exporter) checkCommittedSecrets(file string, names []string, advice string) error {
	for _, name := range names {
		if !slices.Contains(e.redactor.secrets.FromEnvFiles, name) {
			return errHoldsSecret(file+", which is committed", name).Hint("%s; if it is no secret: --not-secret %s", advice, name)
		}
	}
	if len(names) > 0 {
		e.say.Warn("%s is committed, so the bundle holds the value of %s; %s", file, strings.Join(names, ", "), advice)
	}
	return nil
}
