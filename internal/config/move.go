package config

import (
	"errors"
	"io/fs"
	"os"
)

// MoveFrom is for a checkout that has moved from the path former to s.Repo. It
// moves the checkout's trust record and its section of the user file to the new
// path, unless that has one already. It reports whether it moved a section.
func (s Source) MoveFrom(former string) (movedSection bool, err error) {
	old := s.forCheckout(former)
	if _, err := os.Lstat(s.trustFile()); errors.Is(err, fs.ErrNotExist) {
		err := os.Rename(old.trustFile(), s.trustFile())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}

	oldSection, newSection, err := s.readSections(former)
	if err != nil || oldSection == nil || newSection != nil {
		return false, err
	}
	err = s.editUserFile(func(doc *document) error {
		section, err := old.findSection(doc)
		if section != nil { // another process may have moved it before we had the lock
			section.setName(realPath(s.Checkout))
		}
		return err
	})
	return err == nil, err
}

// CompareSections reports whether the user file has a section for the checkout at
// the path former, and whether the settings for former and for s.Repo differ.
// It ignores a file that cannot be read, because Load reports that.
func (s Source) CompareSections(former string) (hasSection, differs bool) {
	oldSection, newSection, _ := s.readSections(former)
	return oldSection != nil, minimized(oldSection) != minimized(newSection)
}

// forCheckout returns s for the checkout at another path.
func (s Source) forCheckout(path string) Source {
	s.Checkout = path
	return s
}

// readSections returns the user file's sections for former and for s.Repo. Either may be nil.
func (s Source) readSections(former string) (oldSection, newSection *node, err error) {
	doc, err := readDocument(s.UserFile)
	if doc == nil {
		return nil, nil, err
	}
	oldSection, err = s.forCheckout(former).findSection(doc)
	if err != nil {
		return nil, nil, err
	}
	newSection, err = s.findSection(doc)
	return oldSection, newSection, err
}

// minimized returns the text of n without its layout, or "" if n is nil.
func minimized(n *node) string {
	if n == nil {
		return ""
	}
	syntax := n.syntax.Clone()
	syntax.Minimize()
	return syntax.String()
}
