package registry

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var (
	npmConfigFile = lazyregexp.New(`(?m)^(globalconfig|userconfig) = (".*")`)
	// npmSection heads the settings of a file that npm has read.
	npmSection = lazyregexp.New(`(?m)^; "\w+" config from (/.*)$`)
	// npmVariable matches the names of the variables that npm and node go by.
	npmVariable = lazyregexp.New(`^((?i:npm_config_).*|NODE.*|HOME|PREFIX|DESTDIR)$`)
	// npmReference matches ${NAME} and ${NAME?}, which npm replaces in any setting.
	npmReference = lazyregexp.New(`\$\{([^${}?]+)`)
)

// npmConfigFiles returns the files that npm has read, by its listing, and those that it would
// read if they existed. It returns nil if the listing does not tell.
func npmConfigFiles(listing string) []string {
	named := map[string]string{}
	for _, setting := range npmConfigFile.FindAllStringSubmatch(listing, -1) {
		var path string
		if json.Unmarshal([]byte(setting[2]), &path) != nil || !filepath.IsAbs(path) {
			return nil
		}
		named[setting[1]] = path
	}
	files := []string{named["globalconfig"], named["userconfig"]}
	for _, section := range npmSection.FindAllStringSubmatch(listing, -1) {
		files = append(files, section[1])
	}
	isMasked := strings.Contains(strings.Join(files, " "), "***") // as npm does to what looks like a secret
	if len(named) < 2 || isMasked {
		return nil
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// npmFingerprint is a hash of all that decides which registries npm names: its programs,
// its files of settings, and the variables that it or those files read. It is "" if
// that cannot be known, as when npm or node is a version manager's shim.
func npmFingerprint(configFiles []string) string {
	npm, node := realProgram("npm"), realProgram("node")
	if !strings.HasSuffix(npm, "/bin/npm-cli.js") || !startsWith(npm, "#!/usr/bin/env node\n") {
		return ""
	}
	if !slices.Contains([]string{"node", "nodejs"}, filepath.Base(node)) || !startsWith(node, "\x7fELF") {
		return ""
	}
	hash := sha256.New()
	for _, program := range []string{npm, node} {
		var stat syscall.Stat_t
		if syscall.Stat(program, &stat) != nil {
			return ""
		}
		fmt.Fprintf(hash, "%q %d %d %v\n", program, stat.Ino, stat.Size, stat.Mtim)
	}

	var settings []string
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if name, _, _ := strings.Cut(entry, "="); npmVariable.MatchString(name) {
			settings = append(settings, entry)
		}
	}
	npmDir := filepath.Dir(filepath.Dir(npm))
	// After npm's version and built-in settings comes the project's file, for npm runs in the root directory.
	always := []string{filepath.Join(npmDir, "package.json"), filepath.Join(npmDir, "npmrc"), "/.npmrc"}
	for _, file := range slices.Concat(always, configFiles) {
		text, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return ""
		}
		settings = append(settings, file+"\n"+string(text))
	}
	for _, text := range settings {
		fmt.Fprintf(hash, "%q\n", text)
		for _, reference := range npmReference.FindAllStringSubmatch(text, -1) {
			value, isSet := os.LookupEnv(reference[1])
			fmt.Fprintf(hash, "%q %t\n", value, isSet)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// realProgram returns the file that a name on the PATH leads to, or "".
func realProgram(name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		return ""
	}
	path, _ = filepath.EvalSymlinks(path) // it is "" after an error
	return path
}

func startsWith(path, prefix string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(prefix))
	_, err = file.ReadAt(start, 0)
	return err == nil && string(start) == prefix
}
