package gitrepo

import (
	"context"
	"strings"
)

// FilesWith lists the files of commit that match a pathspec such as *.go, and have text in them.
// It returns none after an error, which is also how git says that it found nothing.
func (r *Repo) FilesWith(ctx context.Context, commit, pathspec, text string) (files []string) {
	found, _ := r.CommonGit().List(ctx, "grep", "-z", "--files-with-matches", "--fixed-strings", "-e", text, commit, "--", pathspec)
	for _, name := range found {
		files = append(files, strings.TrimPrefix(name, commit+":"))
	}
	return files
}

// HasLine reports whether a file of commit is known to have text, which holds no line break.
// It fetches nothing in a partial clone, and keeps the text out of git's arguments, as it may be a secret.
func (r *Repo) HasLine(ctx context.Context, commit, text string) bool {
	g := r.CommonGit().WithStdin(strings.NewReader(text + "\n"))
	g.Env = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL="}
	return text == "" || g.Run(ctx, "grep", "--quiet", "--no-recurse-submodules", "--fixed-strings", "-f", "-", commit, "--") == nil
}
