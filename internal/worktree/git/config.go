package git

import (
	"fmt"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// SharedConfig returns the settings that the lane's git and the host's must
// share to agree on whether a file has changed. The length of base selects the
// hash function, and the line endings come from the person's config.
func SharedConfig(base string, personConfig map[string]string) string {
	config := "[core]\n\trepositoryformatversion = 0\n"
	if len(base) == fileio.SHA256Digits {
		config = "[extensions]\n\tobjectFormat = sha256\n[core]\n\trepositoryformatversion = 1\n"
	}
	config += "\tbare = false\n\tfileMode = true\n\tsymlinks = true\n\tignoreCase = false\n\tsafecrlf = false\n"
	for _, key := range []string{"autocrlf", "eol"} {
		if value := personConfig["core."+key]; value != "" {
			config += fmt.Sprintf("\t%s = %q\n", key, value)
		}
	}
	return config
}

// UsesLFS reports whether the config enables git-lfs and the program is installed.
func UsesLFS(config map[string]string) bool {
	return config["filter.lfs.clean"]+config["filter.lfs.process"] != "" && LookPath("git-lfs") != ""
}
