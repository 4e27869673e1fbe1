package worktree

import (
	"context"
	"strings"
)

// FilesWith lists the files of commit that match a pathspec such as *.go, and have text in them.
// It returns none after an error, which is also how git says that it found nothing.
func (r *Repo) FilesWith(ctx context.Context, commit, pathspec, text string) (files []string) {
	found, _ := r.commonGit().List(ctx, "grep", "-z", "--files-with-matches", "--fixed-strings", "-e", text, commit, "--", pathspec)
	for _, name := range found {
		files = append(files, strings.TrimPrefix(name, commit+":"))
	}
	return files
}
