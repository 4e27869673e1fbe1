package ignore

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/textfile"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Personal returns the person's own ignore rules as the text of one file: their
// global ignore file, and then info/exclude. The last match wins, so that order
// gives info/exclude the priority that it has in git. checkout is a client for
// their checkout, and config is the result of its Config.
func Personal(ctx context.Context, checkout git.Client, commonDir string, config map[string]string) ([]byte, error) {
	global, err := excludesFile(ctx, checkout, config)
	if err != nil {
		return nil, err
	}
	rules := readPatterns(global)
	return append(rules, readPatterns(filepath.Join(commonDir, "info", "exclude"))...), nil
}

// excludesFile returns the file that core.excludesFile names, or git's default, or "".
func excludesFile(ctx context.Context, checkout git.Client, config map[string]string) (string, error) {
	if _, set := config["core.excludesfile"]; set {
		name, err := checkout.Text(ctx, "config", "--type=path", "--get", "core.excludesFile")
		if err != nil || name == "" || filepath.IsAbs(name) {
			return name, err
		}
		return filepath.Join(checkout.WorkTree, name), nil
	}
	if dir := os.Getenv("XDG_CONFIG_HOME"); dir != "" {
		return filepath.Join(dir, "git", "ignore"), nil
	}
	if home := os.Getenv("HOME"); home != "" {
		return filepath.Join(home, ".config", "git", "ignore"), nil
	}
	return "", nil
}

// readPatterns returns the patterns of an ignore file, each ending in a newline.
// It drops the comments, since the lane can read the result. Like git, it treats a
// file that cannot be read as empty.
func readPatterns(name string) []byte {
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	text, err := textfile.Read(name)
	if err != nil {
		return nil
	}
	var patterns []byte
	for line := range bytes.Lines(text) {
		line = bytes.TrimSuffix(line, []byte("\n"))
		line = bytes.TrimSuffix(line, []byte("\r"))
		if len(line) > 0 && line[0] != '#' {
			patterns = append(patterns, line...)
			patterns = append(patterns, '\n')
		}
	}
	return patterns
}
