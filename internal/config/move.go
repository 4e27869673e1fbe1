package config

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
)

// MoveFrom carries over to s.Repo what the person had set for that checkout at
// its former path: its section of their file, and their trust. What the new path
// has of its own stays. It reports whether it moved a section.
func (s Source) MoveFrom(former string) (movedSection bool, err error) {
	old := s
	old.Repo = former
	if _, err := os.Lstat(s.grantFile()); errors.Is(err, fs.ErrNotExist) {
		if err := os.Rename(old.grantFile(), s.grantFile()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
	}

	from, to, err := s.sections(former)
	if err != nil || from == nil || to != nil {
		return false, err
	}
	err = s.rewrite(func(doc *document) ([]byte, error) {
		section, err := old.section(doc)
		if section == nil {
			return doc.text, err // another process has moved it
		}
		key, err := encode(realPath(s.Repo), 0)
		start, end := section.keySpan()
		return doc.splice(start, end, key), err
	})
	return err == nil, err
}

// CompareWith reports whether the person's file has a section for the checkout
// at former, and whether it says other things of that one than of s.Repo. A file
// that cannot be read is left for Load to report.
func (s Source) CompareWith(former string) (hasSection, differs bool) {
	from, to, _ := s.sections(former)
	return from != nil, !bytes.Equal(from.compact(), to.compact())
}

// sections returns the parts of the person's file for former and for s.Repo. Either may be nil.
func (s Source) sections(former string) (from, to *node, err error) {
	doc, err := readDocument(s.UserFile)
	if doc == nil {
		return nil, nil, err
	}
	old := s
	old.Repo = former
	if from, err = old.section(doc); err != nil {
		return nil, nil, err
	}
	to, err = s.section(doc)
	return from, to, err
}

// compact returns n's text without white space, to compare it by.
func (n *node) compact() []byte {
	if n == nil {
		return nil
	}
	return bytes.Join(bytes.Fields(n.doc.text[n.start:n.end]), nil)
}

// keySpan returns where the name of an object's member stands, with its quotes.
func (n *node) keySpan() (start, end int) {
	after := n.parent.start
	for _, sibling := range n.parent.children {
		if sibling.end <= n.start {
			after = sibling.end
		}
	}
	// Nothing else in this stretch is quoted.
	between := n.doc.text[after:n.start]
	return after + bytes.IndexByte(between, '"'), after + bytes.LastIndexByte(between, '"') + 1
}
