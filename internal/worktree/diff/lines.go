package diff

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
)

const (
	// A page ends after maxPageLines lines, or once it has maxPageBytes of text.
	maxPageLines = 4000
	maxPageBytes = 1 << 20
	// maxLineBytes is how much of one line is kept.
	maxLineBytes = 64 << 10
	// maxWholeSize is the size up to which a file comes with all of its unchanged lines.
	maxWholeSize = 192 << 10
	// dumpSize is how many bytes of each version FirstBytes shows.
	dumpSize = 256
)

// A Line is one line of a file's difference. An added line has no Old number, and a deleted one no New.
type Line struct {
	Old int `json:"old,omitempty"`
	New int `json:"new,omitempty"`
	// Text has no newline. It keeps a carriage return.
	Text string `json:"text"`
	// Cut counts the bytes that Text lacks of a very long line.
	Cut int `json:"cut,omitempty"`
	// NoNewline says that the file ends here, without a newline.
	NoNewline bool `json:"no_newline,omitempty"`
}

// A Page is some or all of a file's difference.
type Page struct {
	Lines []Line `json:"lines"`
	// Next is the number of lines to skip for the next page. It is 0 on the last.
	Next int `json:"next"`
}

// Blobs are the two versions of a file, by id. An absent one is "".
type Blobs struct {
	Git      git.Client
	Old, New string
}

// Lines returns a page of the difference, after the first skip lines. A file that fits on one
// page comes whole. Of a longer one, only the three unchanged lines next to a change come.
func (b Blobs) Lines(ctx context.Context, skip int) (*Page, error) {
	size, err := b.largerSize(ctx)
	if err != nil {
		return nil, err
	}
	if b.Old == "" || b.New == "" {
		if err := b.replaceAbsent(ctx); err != nil {
			return nil, err
		}
	} else if skip == 0 && size <= maxWholeSize {
		whole, err := b.page(ctx, maxWholeSize, 0)
		if err != nil || whole.Next == 0 {
			return whole, err
		}
	}
	return b.page(ctx, 3, skip)
}

// largerSize returns the size of the larger version. It refuses an id that names no blob.
func (b Blobs) largerSize(ctx context.Context) (int64, error) {
	sizes, err := blobSizes(ctx, b.Git, b.Old, b.New)
	if err != nil {
		return 0, err
	}
	for _, id := range []string{b.Old, b.New} {
		if _, found := sizes[id]; id != "" && !found {
			return 0, fault.Input("the lane has no file with the content %q", id)
		}
	}
	return max(sizes[b.Old], sizes[b.New]), nil
}

// replaceAbsent puts an empty blob in place of an absent version, since git compares only what exists.
func (b *Blobs) replaceAbsent(ctx context.Context) error {
	empty, err := b.Git.WriteBlob(ctx, nil)
	if b.Old == "" {
		b.Old = empty
	}
	if b.New == "" {
		b.New = empty
	}
	return err
}

// errEnough stops a git whose further output is not wanted.
var errEnough = errors.New("enough was read")

// readStart runs git, and lets read take as much of the output as it needs.
func (b Blobs) readStart(ctx context.Context, read func(io.Reader) error, args ...string) error {
	if err := b.Git.Piped(ctx, read, args...); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func (b Blobs) page(ctx context.Context, unchanged, skip int) (*Page, error) {
	page := &Page{Lines: []Line{}}
	read := func(patch io.Reader) error { return page.read(patch, skip) }
	err := b.readStart(ctx, read, "diff", "--text", "--no-ext-diff", "--no-textconv", "--no-color", "--unified="+strconv.Itoa(unchanged), b.Old, b.New, "--")
	return page, err
}

// read fills the page from the patch of one file. Every line of a hunk starts with a sign or
// a space, so the file's content cannot pass for a heading.
func (p *Page) read(patch io.Reader, skip int) error {
	in := bufio.NewReaderSize(patch, maxLineBytes)
	var oldNumber, newNumber, seen, size int
	inHunk := false
	for {
		text, cut, err := readLine(in)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch {
		case strings.HasPrefix(text, "@@ "):
			oldNumber, newNumber = hunkStart(text)
			inHunk = true
			continue
		case !inHunk || text == "":
			continue
		case text[0] == '\\':
			if len(p.Lines) > 0 {
				p.Lines[len(p.Lines)-1].NoNewline = true
			}
			continue
		case len(p.Lines) == maxPageLines || size >= maxPageBytes:
			p.Next = seen
			return errEnough
		}

		line := Line{Text: ValidText(text[1:]), Cut: cut}
		if text[0] != '+' {
			line.Old = oldNumber
			oldNumber++
		}
		if text[0] != '-' {
			line.New = newNumber
			newNumber++
		}
		if seen++; seen > skip {
			p.Lines = append(p.Lines, line)
			size += len(line.Text)
		}
	}
}

// readLine returns as much of the next line as in can hold, and counts the bytes that it drops.
func readLine(in *bufio.Reader) (text string, cut int, err error) {
	piece, err := in.ReadSlice('\n')
	text = string(bytes.TrimSuffix(piece, []byte("\n")))
	for errors.Is(err, bufio.ErrBufferFull) {
		piece, err = in.ReadSlice('\n')
		cut += len(bytes.TrimSuffix(piece, []byte("\n")))
	}
	return text, cut, err
}

// hunkStart returns the numbers of the first lines in a heading such as "@@ -3,7 +3,8 @@".
func hunkStart(heading string) (oldNumber, newNumber int) {
	_, newPart, _ := strings.Cut(heading, " +")
	_, _ = fmt.Sscanf(heading, "@@ -%d", &oldNumber) // git wrote both
	_, _ = fmt.Sscanf(newPart, "%d", &newNumber)
	return oldNumber, newNumber
}

// FirstBytes returns a hex dump of the start of each version: the old as deleted lines, and the new as added ones.
func (b Blobs) FirstBytes(ctx context.Context) (*Page, error) {
	if _, err := b.largerSize(ctx); err != nil {
		return nil, err
	}
	oldDump, err := b.dump(ctx, b.Old)
	if err != nil {
		return nil, err
	}
	newDump, err := b.dump(ctx, b.New)
	if err != nil {
		return nil, err
	}
	page := &Page{Lines: []Line{}}
	for i, text := range oldDump {
		page.Lines = append(page.Lines, Line{Old: i + 1, Text: text})
	}
	for i, text := range newDump {
		page.Lines = append(page.Lines, Line{New: i + 1, Text: text})
	}
	return page, nil
}

func (b Blobs) dump(ctx context.Context, id string) ([]string, error) {
	if id == "" {
		return nil, nil
	}
	var start []byte
	read := func(content io.Reader) (err error) {
		start, err = io.ReadAll(io.LimitReader(content, dumpSize))
		if len(start) == dumpSize {
			return errEnough
		}
		return err
	}
	err := b.readStart(ctx, read, "cat-file", "blob", id)
	return git.Lines(hex.Dump(start)), err
}

// ValidText writes each byte of s that is not UTF-8 as an escape, such as \xe9. JSON
// would make them all the same character.
func ValidText(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var valid strings.Builder
	for len(s) > 0 {
		r, width := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && width == 1 {
			fmt.Fprintf(&valid, `\x%02x`, s[0])
		} else {
			valid.WriteString(s[:width])
		}
		s = s[width:]
	}
	return valid.String()
}
