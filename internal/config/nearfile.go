package config

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// readSettingsFile reads a settings file. It returns nil if there is none, and an
// error if the person seems to have meant one: a link to nothing, or a file
// under nearly the right name. Either would otherwise stand for "no checks".
func readSettingsFile(path string) (*document, error) {
	doc, err := readDocument(path)
	if doc != nil || err != nil || path == "" {
		return doc, err
	}
	for _, link := range []string{path, filepath.Dir(path)} {
		target, notLink := os.Readlink(link)
		if _, err := os.Stat(link); notLink == nil && err != nil {
			return nil, fault.Input("%s is a link to %q, which does not exist", link, target).Hint("mend the link, or remove it")
		}
	}
	if stray := strayFile(path); stray != "" {
		return nil, fault.Input("%q is not read, so lanes would be judged without its settings", stray).
			Hint("make it %s, in plain JSON; if it holds no settings, write {\"version\": 1} there", path)
	}
	return nil, nil
}

// strayFile returns a file that was probably meant to be path, or "".
func strayFile(path string) string {
	dir := filepath.Dir(path)
	if stray := firstIn(dir, isSettingsName); stray != "" {
		return stray
	}
	// Beside its directory: .Laneward/project.json, or laneward.json.
	parent := filepath.Dir(dir)
	ownStem, _ := splitName(filepath.Base(path))
	// By its own name alone, since a repository of dotfiles may hold the person's laneward/config.json.
	isNamesake := func(name string) bool {
		stem, _ := splitName(name)
		return resembles(stem, ownStem) && isSettingsName(name)
	}
	for _, name := range namesIn(parent) {
		stem, extensions := splitName(name)
		if !resembles(strings.TrimSuffix(stem, "rc"), "laneward") {
			continue
		}
		full := filepath.Join(parent, name)
		if stray := firstIn(full, isNamesake); stray != "" && len(extensions) == 0 {
			return stray
		}
		extensions = slices.DeleteFunc(extensions, isSettingsWord) // laneward.config.json
		// A bare "laneward" may be the program, and laneward.txt a note.
		hidden := strings.HasPrefix(name, ".") && len(extensions) == 0
		if info, err := os.Stat(full); err == nil && !info.IsDir() && (hidden || namesFormat(extensions)) && !isOutput(full) {
			return full
		}
	}
	return ""
}

// isOutput reports whether a file is what `laneward … --json > laneward.json` has written, or is about to.
func isOutput(path string) bool {
	f, err := openRegular(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start, _ := io.ReadAll(io.LimitReader(f, 4096)) // what cannot be read holds no settings either
	return len(start) == 0 || string(start) == "[]\n" || bytes.Contains(start, []byte(`"base_commit"`))
}

// twinOf returns a file beside path that has its name and another format's ending, or "".
func twinOf(path string) string {
	own := filepath.Base(path)
	ownStem, _ := splitName(own)
	return firstIn(filepath.Dir(path), func(name string) bool {
		stem, extensions := splitName(name)
		return name != own && stem == ownStem && namesFormat(extensions)
	})
}

// isSettingsName matches Project.json, project.jsonc, config.yaml and
// project.json.txt, but no copy that was put aside, such as project.json.bak.
func isSettingsName(name string) bool {
	stem, extensions := splitName(name)
	onlyText := len(extensions) == 0 || slices.Equal(extensions, []string{"txt"})
	return isSettingsWord(stem) && (onlyText || namesFormat(extensions))
}

func isSettingsWord(word string) bool {
	return slices.ContainsFunc([]string{"project", "config", "settings", "laneward"}, func(meant string) bool { return resembles(word, meant) })
}

// namesFormat reports whether a name's extensions are those of a settings
// format. A last "txt", which some editors add, does not count.
func namesFormat(extensions []string) bool {
	if last := len(extensions) - 1; last > 0 && extensions[last] == "txt" {
		extensions = extensions[:last]
	}
	isOther := func(e string) bool {
		isBackup := strings.HasSuffix(e, "~")
		return isBackup || !resembles(e, "json") && !slices.Contains([]string{"yaml", "yml", "toml"}, e)
	}
	return len(extensions) > 0 && !slices.ContainsFunc(extensions, isOther)
}

// splitName splits a file's name at its dots, in lower case and without a leading one.
func splitName(name string) (stem string, extensions []string) {
	parts := strings.Split(strings.TrimPrefix(strings.ToLower(name), "."), ".")
	return parts[0], parts[1:]
}

// firstIn returns the path of the first file in dir whose name matches, or "".
func firstIn(dir string, matches func(name string) bool) string {
	for _, name := range namesIn(dir) {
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

// namesIn lists a directory. What is none, or cannot be listed, has no names.
func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}
