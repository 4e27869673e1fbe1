package worktree

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestWhatTheLanesGitShowsIsInTheChange(t *testing.T) {
	for name, tc := range map[string]struct {
		rules         gittest.Files
		want, ignored []string
	}{
		"an exception": {
			gittest.Files{".gitignore": "build\n*.log\n!src/build\n"},
			[]string{"modified .gitignore", "added src/build/plan.go"}, []string{"build/", "src/build/x.log"},
		},
		"a new .gitignore, with a BOM and CRLF": {
			gittest.Files{"src/.gitignore": "\ufeff!build\r\n!*.log"},
			[]string{"added src/.gitignore", "added src/build/plan.go", "added src/build/x.log"}, []string{"build/"},
		},
		"no .gitignore": {
			gittest.Files{".gitignore": gittest.Gone},
			[]string{"deleted .gitignore", "added build/out", "added src/build/plan.go", "added src/build/x.log"}, nil,
		},
		"a link, which git does not follow": {
			gittest.Files{".gitignore": "-> rules", "rules": "build\n"},
			[]string{"modified .gitignore", "added build/out", "added rules", "added src/build/plan.go", "added src/build/x.log"}, nil,
		},
		"an exception within an ignored directory, which git does not read": {
			gittest.Files{"src/build/.gitignore": "!*\n"}, nil, []string{"build/", "src/build/"},
		},
		"an exception after very many lines": {
			gittest.Files{"src/.gitignore": strings.Repeat("\n", maxIgnoreFileSize) + "!build\n!*.log\n"},
			[]string{"added src/.gitignore", "added src/build/plan.go", "added src/build/x.log"}, []string{"build/"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLane(t, newRepo(t, gittest.Files{".gitignore": "build\n*.log\n", "src/a.go": "1"}), nil)
			gittest.Write(t, w.Path(), tc.rules)
			runLane(t, w, gittest.Files{"src/build/plan.go": "1", "src/build/x.log": "1", "build/out": "1"})
			ev := wantChanges(t, w, tc.want...)
			equal(t, "ignored", ev.Ignored, tc.ignored)
			gittest.Git(t, w.Path(), "add", "--all")
			equal(t, "the tree that git makes", gittest.Git(t, w.Path(), "write-tree"), ev.Tree)
		})
	}
}
