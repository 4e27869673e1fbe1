package propose

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/util/fault"
)

// listOfWords matches a list of strings as the encoder indents it. A string
// holds no raw line break, so nothing inside one can match.
var listOfWords = regexp.MustCompile(`\[(\n *".*",?)+\n *\]`)

// Text is the project file, with each command on one line.
func (p Project) Text() []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(p) // strings and numbers always encode
	return listOfWords.ReplaceAllFunc(b.Bytes(), func(list []byte) []byte {
		lines := strings.Split(string(list), "\n")
		words := lines[1 : len(lines)-1]
		for i := range words {
			words[i] = strings.TrimLeft(words[i], " ")
		}
		return []byte("[" + strings.Join(words, " ") + "]")
	})
}

// Write writes the project file and the person's own settings. The project file
// appears last and whole, so a failure leaves the repository as it was.
func (p *Proposal) Write(to config.Source, replace bool) error {
	// A cloned repository may have links that lead out of it.
	root, err := os.OpenRoot(to.Repo)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(config.ProjectFile); err == nil && !replace {
		return fault.Input("%s exists already", config.ProjectFile).
			Hint("--dry-run shows the proposal, --force replaces the file, and --mounts-only keeps it and adds this host's toolchains")
	}
	dir, draft := path.Dir(config.ProjectFile), config.ProjectFile+".new"
	err = root.Mkdir(dir, 0o777)
	if err == nil {
		defer root.Remove(dir) //nolint:errcheck // it goes only if it stayed empty
	}
	var f *os.File
	if err == nil || errors.Is(err, fs.ErrExist) {
		f, err = root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return fault.Input("cannot write %s: %w", config.ProjectFile, err).Hint("%s must be a writable directory inside the repository, without a project.json.new", dir)
	}
	defer root.Remove(draft) //nolint:errcheck // it is gone if all went well
	_, err = f.Write(p.Project.Text())
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	if err := p.WriteMounts(to, replace); err != nil {
		return err
	}
	return root.Rename(draft, config.ProjectFile)
}

// WriteMounts adds the toolchains to the repository's section of the person's
// file. An entry for the same place or variable stays, unless replace is set.
func (p *Proposal) WriteMounts(to config.Source, replace bool) error {
	if len(p.Mounts) == 0 {
		return nil
	}
	place := func(mount string) string { _, target, _ := strings.Cut(mount, ":"); return target }
	name := func(variable string) string { name, _, _ := strings.Cut(variable, "="); return name }
	return to.EditRepository(func(section map[string]any) {
		p.merge(section, "mounts", p.Mounts, place, replace)
		if len(p.Env) > 0 && section["env"] == nil {
			section["env"] = map[string]any{}
		}
		if env, ok := section["env"].(map[string]any); ok && len(p.Env) > 0 {
			p.merge(env, "pass", p.Env, name, replace)
		}
	})
}

func (p *Proposal) merge(object map[string]any, key string, entries []string, identity func(string) string, replace bool) {
	list, ok := object[key].([]any)
	if !ok && object[key] != nil {
		return // EditRepository reports it
	}
	for _, entry := range entries {
		i := slices.IndexFunc(list, func(old any) bool { s, _ := old.(string); return identity(s) == identity(entry) })
		switch {
		case i < 0:
			list = append(list, entry)
		case replace:
			list[i] = entry
		case list[i] != entry:
			p.note("kept your %s; --force replaces it", list[i])
		}
	}
	object[key] = list
}
