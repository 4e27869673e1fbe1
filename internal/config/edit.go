package config

import (
	"context"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

// EditRepository calls edit on this checkout's section of the user file, and
// saves the result. In the map, lists are []any and numbers are json.Number.
// Every byte outside the section stays as it is. If the edited section would not
// load, nothing is written.
func (s Source) EditRepository(edit func(section map[string]any)) error {
	if s.Checkout == "" {
		return fault.Input("not in a git repository")
	}
	return s.editUserFile(func(doc *jsondoc.Document) error {
		if err := s.editSection(doc, edit); err != nil {
			return err
		}
		return s.validateSection(doc.Pack())
	})
}

// editUserFile reads the user file, lets edit change it, and writes it back. It
// holds a lock meanwhile, so that edits by several processes all take effect.
func (s Source) editUserFile(edit func(*jsondoc.Document) error) error {
	if err := os.MkdirAll(filepath.Dir(s.UserFile), 0o700); err != nil {
		return fault.Host("%w", err)
	}
	// The lock is on the directory, because the file itself is replaced.
	unlock, err := filelock.WaitDir(context.Background(), filepath.Dir(realPath(s.UserFile)))
	if err != nil {
		return fault.Host("lock %s: %w", s.UserFile, err)
	}
	defer unlock()

	doc, err := readSettingsFile(s.UserFile)
	if doc == nil && err == nil {
		doc, err = jsondoc.Parse(s.UserFile, []byte("{\n  \"version\": 1\n}\n"))
	}
	if err != nil {
		return err
	}
	if err := edit(doc); err != nil {
		return err
	}
	if err := replaceFile(realPath(s.UserFile), doc.Pack()); err != nil {
		return fault.Host("write %s: %w", s.UserFile, err)
	}
	return nil
}

// editSection applies edit to the checkout's section of doc. It adds the section if there is none.
func (s Source) editSection(doc *jsondoc.Document, edit func(map[string]any)) error {
	section, err := s.findSection(doc)
	if err != nil {
		return err
	}
	if section != nil {
		values := section.Decode().(map[string]any)
		edit(values)
		return section.SetValue(values)
	}

	values := map[string]any{}
	edit(values)
	if repositories := doc.Root.Member("repositories"); repositories != nil {
		return repositories.AddMember(realPath(s.Checkout), values)
	}
	return doc.Root.AddMember("repositories", map[string]any{realPath(s.Checkout): values})
}

// validateSection checks that the checkout's section would load from a user file with that content.
func (s Source) validateSection(content []byte) error {
	doc, err := jsondoc.Parse(s.UserFile, content)
	if err != nil {
		return err
	}
	if version := doc.Root.Member("version"); version != nil {
		if err := readVersion(nil, version); err != nil {
			return err
		}
	}
	section, err := s.findSection(doc)
	if err != nil {
		return err
	}
	if section == nil { // the path is not UTF-8, so encoding has changed it
		return fault.Input("the path %q cannot be written in JSON", s.Checkout)
	}
	return (&loader{source: s}).readLayer(section)
}

// replaceFile replaces the file at path atomically. An existing file keeps its
// mode, and a new one is private.
func replaceFile(path string, content []byte) error {
	return renameio.WriteFile(path, content, 0o600, renameio.IgnoreUmask(), renameio.WithTempDir(filepath.Dir(path)))
}
