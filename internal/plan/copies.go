package plan

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// The limits on the ignored files that one lane gets. Their content is in the lane's record.
const (
	maxCopies    = 2000
	maxCopyBytes = 32 << 20
)

// addCopies gives the lane the ignored files that the settings ask for.
func (g *giver) addCopies(ctx context.Context, settings config.Settings) error {
	names, err := g.listCopies(ctx, settings.Copy)
	if err != nil {
		return err
	}
	if len(settings.Include) > 0 {
		included, err := g.repo.IgnoredMatching(ctx, settings.Include)
		if err != nil {
			return err
		}
		names = append(names, included...)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), g.isSettled)
	if len(names) > maxCopies {
		return tooMuchToCopy(names[maxCopies])
	}

	var copied, links []string
	room := maxCopyBytes
	for _, name := range names {
		if g.repo.FirstLink(name) != "" {
			links = append(links, name)
			continue
		}
		file, err := worktree.ReadCopy(g.repo, name, room+1)
		if err != nil {
			return fault.Input("cannot copy %s into the lane: %w", plain.Line(name), err)
		}
		if room -= len(file.Data); room < 0 {
			return tooMuchToCopy(name)
		}
		if g.addCopy(name, file) {
			copied = append(copied, name)
		}
	}
	if len(links) > 0 {
		g.say.Warn("a symbolic link is never copied, so the lane does not get %s", plain.Some(links))
	}
	if len(copied) > 0 {
		g.say.Step("copied %s", plain.Some(copied))
	}
	return nil
}

// listCopies lists the files that the entries of "copy" name.
func (g *giver) listCopies(ctx context.Context, entries []string) (names []string, err error) {
	for _, entry := range entries {
		if link := g.repo.FirstLink(entry); link != "" && !g.isSettled(entry) {
			return nil, fault.Input("copy: %s is a symbolic link, and a link is never copied", link).
				Hint(`put the file itself there, or give it to the lane with "mounts"`)
		}
		found, err := g.from.Source.IgnoredAt(ctx, entry)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			// The entry may be meant for the person's other repositories.
			g.once.warn("copy: %s matches no file that git ignores in %s", entry, g.repo.Root)
		}
		names = append(names, found...)
	}
	return names, nil
}

// addCopy adds one file, masked if it is a .env file. It reports whether the lane gets it.
func (g *giver) addCopy(name string, file worktree.GivenFile) bool {
	base := path.Base(name)
	if !secrets.IsEnvFile(base) && !strings.EqualFold(path.Ext(base), ".env") {
		g.given.Files[name] = file
		return true
	}
	masked, err := g.masker.Mask(name, file.Data)
	if err != nil {
		g.say.Warn("%v; the lane does not get that file", err)
		return false
	}
	g.addMasked(name, masked)
	file.Data = masked.Data
	g.given.Files[name] = file
	return true
}

func tooMuchToCopy(name string) error {
	return fault.Input("copy and %s select more than %d files or %d MiB, at %s", config.IncludeFile, maxCopies, maxCopyBytes>>20, plain.Line(name)).
		Hint(`list fewer: setup can install dependencies, and "mounts" can give a large directory`)
}
