package propose

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// plainList matches a list of strings or ports as json.Encoder indents it. An encoded string
// has no raw line break, so the pattern cannot match inside one.
var plainList = lazyregexp.New(`\[(\n *(".*"|\d+),?)+\n *\]`)

// Text returns the content of the project file, with each list of strings or ports on one line.
func (p Project) Text() []byte {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(p) // strings and numbers always encode
	return plainList.ReplaceAllFunc(b.Bytes(), func(list []byte) []byte {
		lines := strings.Split(string(list), "\n")
		words := lines[1 : len(lines)-1]
		for i := range words {
			words[i] = strings.TrimLeft(words[i], " ")
		}
		return []byte("[" + strings.Join(words, " ") + "]")
	})
}

// Write writes the project file, and adds the toolchains to the person's own settings. It
// replaces an existing project file only if replace is set. The project file is renamed
// into place as the last step, so a failure leaves the repository as it was.
func (p *Proposal) Write(to config.Source, replace bool) error {
	// os.Root follows no link out of the repository, which a cloned one may contain.
	root, err := os.OpenRoot(to.Checkout)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(config.ProjectFile); err == nil && !replace {
		return fault.Input("%s exists already", config.ProjectFile).
			Hint("--dry-run shows the proposal, --force replaces the file, and --mounts-only keeps it and adds this host's toolchains")
	}
	dir := path.Dir(config.ProjectFile)
	cannotWrite := func(err error) error {
		return fault.Input("cannot write %s: %w", config.ProjectFile, err).
			Hint("%s must be a writable directory inside the repository, without a project.json.new", dir)
	}
	err = root.Mkdir(dir, 0o777)
	if err == nil {
		defer root.Remove(dir) //nolint:errcheck // this is meant to fail once the project file is in it
	} else if !errors.Is(err, fs.ErrExist) {
		return cannotWrite(err)
	}

	draft := config.ProjectFile + ".new"
	f, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return cannotWrite(err)
	}
	defer root.Remove(draft) //nolint:errcheck // after the rename there is nothing to remove
	defer f.Close()
	if _, err := f.Write(p.Project.Text()); err != nil {
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	if err := p.WriteMounts(to, replace); err != nil {
		return err
	}
	return root.Rename(draft, config.ProjectFile)
}

// WriteMounts adds p.Mounts and p.Env to the checkout's section of the person's settings. An
// existing entry for the same mount target or variable is kept, unless replace is set.
func (p *Proposal) WriteMounts(to config.Source, replace bool) error {
	if len(p.Mounts) == 0 {
		return nil
	}
	return to.EditRepository(func(section map[string]any) {
		p.mergeList(section, "mounts", p.Mounts, mountTarget, replace)
		if len(p.Env) == 0 {
			return
		}
		if section["env"] == nil {
			section["env"] = map[string]any{}
		}
		if env, ok := section["env"].(map[string]any); ok {
			p.mergeList(env, "pass", p.Env, environ.Name, replace)
		}
	})
}

// mergeList adds entries to the list object[key]. Two entries conflict if idOf returns the
// same for both. The existing one then stays, with a note, unless replace is set.
func (p *Proposal) mergeList(object map[string]any, key string, entries []string, idOf func(string) string, replace bool) {
	list, ok := object[key].([]any)
	if !ok && object[key] != nil {
		return // EditRepository reports the wrong type
	}
	for _, entry := range entries {
		i := slices.IndexFunc(list, func(item any) bool {
			existing, _ := item.(string)
			return idOf(existing) == idOf(entry)
		})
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

// mountTarget returns the PATH of HOST_PATH:PATH.
func mountTarget(mount string) string {
	_, target, _ := strings.Cut(mount, ":")
	return target
}
