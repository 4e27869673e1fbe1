package config

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
)

// readSettingsFile reads a settings file, and returns nil if there is none. It
// returns an error instead if the person seems to have meant to have one: there is
// a dangling link, or a file with almost the right name. Treating either as no
// settings would let lanes complete without their checks.
func readSettingsFile(path string) (*jsondoc.Document, error) {
	doc, err := jsondoc.Read(path)
	if doc != nil || err != nil || path == "" {
		return doc, err
	}
	for _, link := range []string{path, filepath.Dir(path)} {
		if target, dangling := danglingLink(link); dangling {
			return nil, fault.Input("%s is a link to %q, which does not exist", link, target).Hint("mend the link, or remove it")
		}
	}
	if misnamed := findMisnamedFile(path); misnamed != "" {
		return nil, fault.Input("%q is not read, so lanes would be judged without its settings", misnamed).
			Hint("make it %s, in plain JSON; if it holds no settings, write {\"version\": 1} there", path)
	}
	return nil, nil
}

// danglingLink reports whether path is a symbolic link that leads nowhere, and returns its target.
func danglingLink(path string) (target string, dangling bool) {
	target, err := os.Readlink(path)
	if err != nil {
		return "", false
	}
	_, err = os.Stat(path)
	return target, err != nil
}

// findMisnamedFile returns a file that was probably meant to be path, or "".
func findMisnamedFile(path string) string {
	dir := filepath.Dir(path)
	if misnamed := firstFile(dir, looksLikeSettingsFile); misnamed != "" {
		return misnamed
	}

	// One level up, look for a misnamed directory (.Laneward/project.json) or a
	// file in place of the directory (laneward.json). In such a directory only a
	// name like path's own counts, because a repository of dotfiles may well
	// contain the user file, as laneward/config.json.
	wantedStem, _ := splitFileName(filepath.Base(path))
	hasWantedName := func(name string) bool {
		stem, _ := splitFileName(name)
		return resembles(stem, wantedStem) && looksLikeSettingsFile(name)
	}
	parent := filepath.Dir(dir)
	for _, name := range listNames(parent) {
		stem, extensions := splitFileName(name)
		if !resembles(strings.TrimSuffix(stem, "rc"), "laneward") {
			continue
		}
		candidate := filepath.Join(parent, name)
		if misnamed := firstFile(candidate, hasWantedName); misnamed != "" && len(extensions) == 0 {
			return misnamed
		}
		if isStandaloneSettingsFile(candidate) {
			return candidate
		}
	}
	return ""
}

// isStandaloneSettingsFile reports whether a file that is named after Laneward seems
// to hold settings, as .lanewardrc, laneward.yml and laneward.config.json do. A bare
// "laneward" may be the program and laneward.txt a note, so those do not count.
func isStandaloneSettingsFile(path string) bool {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return false
	}
	name := filepath.Base(path)
	_, extensions := splitFileName(name)
	extensions = slices.DeleteFunc(extensions, isSettingsWord) // the "config" of laneward.config.json
	isDotfile := strings.HasPrefix(name, ".") && len(extensions) == 0
	return (isDotfile || isSettingsFormat(extensions)) && !isSavedOutput(path)
}

// isSavedOutput reports whether a file comes from `laneward ... --json > laneward.json`.
// An empty file counts, because the shell creates it before that command runs.
func isSavedOutput(path string) bool {
	f, err := jsondoc.OpenRegular(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 4096)) // after a read error the file counts as empty
	return len(start) == 0 || string(start) == "[]\n" || bytes.Contains(start, []byte(`"base_commit"`))
}

// findOtherFormat returns a file beside path that has the same name in another
// format, such as project.yaml beside project.json, or "".
func findOtherFormat(path string) string {
	wanted := filepath.Base(path)
	wantedStem, _ := splitFileName(wanted)
	return firstFile(filepath.Dir(path), func(name string) bool {
		stem, extensions := splitFileName(name)
		return name != wanted && stem == wantedStem && isSettingsFormat(extensions)
	})
}

// looksLikeSettingsFile matches names such as Project.json, project.jsonc,
// config.yaml and project.json.txt, but not a backup such as project.json.bak.
func looksLikeSettingsFile(name string) bool {
	stem, extensions := splitFileName(name)
	plainText := len(extensions) == 0 || slices.Equal(extensions, []string{"txt"})
	return isSettingsWord(stem) && (plainText || isSettingsFormat(extensions))
}

func isSettingsWord(word string) bool {
	return slices.ContainsFunc([]string{"project", "config", "settings", "laneward"}, func(meant string) bool { return resembles(word, meant) })
}

// isSettingsFormat reports whether there are extensions, and each of them means
// JSON, YAML or TOML. It ignores a final "txt", which some editors add.
func isSettingsFormat(extensions []string) bool {
	if last := len(extensions) - 1; last > 0 && extensions[last] == "txt" {
		extensions = extensions[:last]
	}
	for _, extension := range extensions {
		isBackup := strings.HasSuffix(extension, "~")
		isFormat := resembles(extension, "json") || slices.Contains([]string{"yaml", "yml", "toml"}, extension)
		if isBackup || !isFormat {
			return false
		}
	}
	return len(extensions) > 0
}

// splitFileName lowers the case of name, drops a leading dot, and splits the rest at its dots.
func splitFileName(name string) (stem string, extensions []string) {
	parts := strings.Split(strings.TrimPrefix(strings.ToLower(name), "."), ".")
	return parts[0], parts[1:]
}

// firstFile returns the path of the first file in dir whose name matches, or "".
func firstFile(dir string, matches func(name string) bool) string {
	for _, name := range listNames(dir) {
		if !matches(name) {
			continue
		}
		path := filepath.Join(dir, name)
		if info, err := os.Lstat(path); err == nil && !info.IsDir() {
			return path
		}
	}
	return ""
}

// listNames returns the names in dir, or none if dir cannot be listed.
func listNames(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
