package wording

import (
	"fmt"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/util/plain"
)

// Removal says what removing a lane would delete, and what it would keep.
func Removal(l *lane.Lane) string {
	const deletes = "Removing it deletes its worktree, branch, databases and logs. "
	if l.Pin != nil {
		return deletes + "It came from a bundle, so nothing of it is kept."
	}
	return deletes + fmt.Sprintf("Any change that it made is kept under a git ref for %d days.", removal.KeptDays)
}

// Kept says what became of a removed lane's work.
func Kept(k *removal.Kept) (rows []Row) {
	if k.Ref != "" {
		getBack := fmt.Sprintf("git -C %s worktree add ../lane-%s %s", plain.ShellWord(k.Checkout), k.ID, k.Ref)
		rows = append(rows, row(Good, "kept", "its work is kept for %d days; to get it back", removal.KeptDays).withCommand("", getBack))
	}
	rows = append(rows, KeptPaths(k.KeptPaths)...)
	if len(k.Drafts) > 0 {
		rows = append(rows, row(Caution, "drafts", "not kept, and never sent: %s", plain.Some(k.Drafts)))
	}
	return rows
}

// KeptPaths says how a copy of a lane's work differs from its change.
func KeptPaths(k removal.KeptPaths) (rows []Row) {
	list := func(mark Mark, label, what string, paths []string) {
		if len(paths) > 0 {
			rows = append(rows, row(mark, label, "%s: %s", what, plain.Some(paths)).withPaths(paths))
		}
	}
	list(Note, "ignored", "kept with it, though git ignores them", k.Ignored)
	list(Note, "masked", "kept without the placeholders for your values", k.Blanked)
	list(Caution, "dropped", "not kept (dependencies, caches, large files and .env files)", k.Omitted)
	list(Caution, "secrets", "not kept, since they may hold secrets", k.Secret)
	return rows
}
