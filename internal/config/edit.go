package config

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

// EditRepository lets edit change this repository's section of the person's
// file, in which lists are []any and numbers json.Number. Every byte outside the
// section stays as it is, and a section that would not load is not written.
func (s Source) EditRepository(edit func(section map[string]any)) error {
	if s.Repo == "" {
		return fault.Input("not in a git repository")
	}
	return s.rewrite(func(doc *document) ([]byte, error) {
		text, err := s.edited(doc, edit)
		if err != nil {
			return nil, err
		}
		return text, s.validateSection(text)
	})
}

// rewrite replaces the person's file with what change makes of it, one process at a time.
func (s Source) rewrite(change func(*document) ([]byte, error)) error {
	if err := os.MkdirAll(filepath.Dir(s.UserFile), 0o700); err != nil {
		return fault.Host("%w", err)
	}
	// The lock is on the directory, because the file itself is replaced.
	unlock, err := filelock.WaitDir(context.Background(), filepath.Dir(realPath(s.UserFile)))
	if err != nil {
		return fault.Host("lock %s: %w", s.UserFile, err)
	}
	defer unlock()

	doc, err := readSettings(s.UserFile)
	if doc == nil && err == nil {
		doc, err = parseDocument(s.UserFile, []byte("{\n  \"version\": 1\n}\n"))
	}
	if err != nil {
		return err
	}
	text, err := change(doc)
	if err != nil {
		return err
	}
	if err := replaceFile(realPath(s.UserFile), text); err != nil {
		return fault.Host("write %s: %w", s.UserFile, err)
	}
	return nil
}

// edited returns doc's text with the section changed, or added if there was none.
func (s Source) edited(doc *document, edit func(map[string]any)) ([]byte, error) {
	n, err := s.section(doc)
	if err != nil {
		return nil, err
	}
	section := map[string]any{}
	if n != nil {
		dec := json.NewDecoder(bytes.NewReader(doc.text[n.start:n.end]))
		dec.UseNumber()
		if err := dec.Decode(&section); err != nil {
			return nil, err
		}
	}
	edit(section)

	if n != nil {
		value, err := encode(section, 2)
		return doc.splice(n.start, n.end, value), err
	}
	if all := doc.root.member("repositories"); all != nil {
		return doc.addMember(all, 2, realPath(s.Repo), section)
	}
	return doc.addMember(doc.root, 1, "repositories", map[string]any{realPath(s.Repo): section})
}

func (s Source) validateSection(text []byte) error {
	doc, err := parseDocument(s.UserFile, text)
	if err != nil {
		return err
	}
	if version := doc.root.member("version"); version != nil {
		if err := readVersion(nil, version); err != nil {
			return err
		}
	}
	section, err := s.section(doc)
	if err != nil {
		return err
	}
	if section == nil {
		return fault.Input("the path %q cannot be written in JSON", s.Repo)
	}
	return (&loader{source: s}).readLayer(section)
}

// addMember returns d's text with one more member at the end of object.
func (d *document) addMember(object *node, depth int, name string, value any) ([]byte, error) {
	key, err := encode(name, 0)
	if err != nil {
		return nil, err
	}
	text, err := encode(value, depth)
	member := "\n" + indent(depth) + key + ": " + text
	if len(object.children) == 0 {
		return d.splice(object.start+1, object.end-1, member+"\n"+indent(depth-1)), err
	}
	end := object.children[len(object.children)-1].end
	return d.splice(end, end, ","+member), err
}

// splice returns d's text with a range replaced, in the file's own line endings.
func (d *document) splice(start, end int, text string) []byte {
	if bytes.Contains(d.text, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return slices.Concat(d.text[:start], []byte(text), d.text[end:])
}

func indent(depth int) string { return strings.Repeat("  ", depth) }

func encode(value any, depth int) (string, error) {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent(indent(depth), indent(1))
	err := enc.Encode(value)
	return strings.TrimSuffix(b.String(), "\n"), err
}

// replaceFile replaces the file at path atomically. An existing file keeps its
// mode, and a new one is private.
func replaceFile(path string, text []byte) error {
	return renameio.WriteFile(path, text, 0o600, renameio.IgnoreUmask(), renameio.WithTempDir(filepath.Dir(path)))
}
