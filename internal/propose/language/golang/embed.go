package golang

import (
	"path"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// embedDirective matches a directive whose patterns need no quotes.
var embedDirective = lazyregexp.New("(?m)^//go:embed ([^\"`\n]+)$")

// reportMissingEmbeds adds a problem for what the code embeds and a lane lacks, such as
// the build of a front end. The package does not compile without it.
func reportMissingEmbeds(r *language.Recipe, dir source.Dir) {
	if !dir.Committed() {
		return // only the top of a checkout is listed
	}
	for _, file := range dir.FilesWith(".go", "//go:embed ") {
		text := dir.Text(file)
		if !source.IsOwn(path.Dir(file)) || strings.Contains(text, "//go:build") {
			continue
		}
		for _, directive := range embedDirective.FindAllStringSubmatch(text, -1) {
			for pattern := range strings.FieldsSeq(directive[1]) {
				if !hasMatch(dir.Sub(path.Dir(file)), strings.TrimPrefix(pattern, "all:")) {
					r.Problems = lists.AppendNew(r.Problems, dir.PathOf(file)+" embeds "+pattern+", which is not committed; add the command that makes it to setup")
				}
			}
		}
	}
}

// hasMatch reports whether pattern matches a file or directory in dir, or may match one in a submodule.
func hasMatch(dir source.Dir, pattern string) bool {
	top, _, _ := strings.Cut(pattern, "/")
	if strings.Contains(dir.Root().Text(".gitmodules"), dir.PathOf(top)) {
		return true
	}
	return dir.HasAny(func(file string) bool {
		for ; file != "."; file = path.Dir(file) {
			if matches, _ := path.Match(pattern, file); matches {
				return true
			}
		}
		return false
	})
}
