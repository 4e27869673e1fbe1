package config

import (
	"errors"
	"io/fs"
	"os"

	"github.com/laneward/laneward/internal/config/jsondoc"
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
	err = s.editUserFile(func(doc *jsondoc.Document) error {
		section, err := old.findSection(doc)
		if section != nil { // another process may have moved it before we had the lock
			section.SetName(realPath(s.Checkout))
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
	return oldSection != nil, oldSection.Minimized() != newSection.Minimized()
}

// forCheckout returns s for the checkout at another path.
func (s Source) forCheckout(path string) Source {
	s.Checkout = path
	return s
}

// readSections returns the user file's sections for former and for s.Repo. Either may be nil.
func (s Source) readSections(former string) (oldSection, newSection *jsondoc.Node, err error) {
	doc, err := jsondoc.Read(s.UserFile)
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
