// Package docs tests that the links between the repository's Markdown files resolve.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// These patterns cover the Markdown that the pages use. They do not find links
// written in HTML, or headings that are underlined instead of starting with #.
var (
	fencedBlock = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	codeSpan    = regexp.MustCompile("`[^`]*`")
	// link matches both [text](target) and a definition, [name]: target.
	link    = regexp.MustCompile(`(?m)(?:\]\(|^\[[^\]]+\]: +)([^)\s]+)`)
	heading = regexp.MustCompile(`(?m)^#{1,6} +(.+)$`)
	// linkTarget is the part of a link in a heading that the reader does not see.
	linkTarget  = regexp.MustCompile(`\]\([^)]*\)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	urlScheme   = regexp.MustCompile(`^[a-z]+:`)
)

func TestLinksResolve(t *testing.T) {
	repository := os.DirFS("../..")
	pages, err := markdownFiles(repository)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Contains(pages, "docs/install.md") {
		t.Fatalf("the search missed docs/install.md, and found %q", pages)
	}
	for _, page := range pages {
		for _, target := range brokenLinks(t, repository, page) {
			t.Errorf("%s: the link to %s leads nowhere", page, target)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	files := fstest.MapFS{
		"README.md": {Data: []byte("# What `rm --force` won't do\n## Twice\n## Twice\n```sh\n# comment\n```\n")},
		"docs/a.md": {Data: []byte(strings.Join([]string{
			"# Top",
			"[good](../README.md#what-rm---force-wont-do) [good](../README.md#twice-1) [good](#top) [good](../docs)",
			"[not followed](https://example.test/gone.md) `[code](gone.md)`",
			"```\n[code](gone.md)\n```",
			"[bad](README.md) ![bad](gone.png) [`bad`](#twice) [bad](../README.md#comment)",
			"[bad]: gone.md",
		}, "\n"))},
	}
	want := []string{"README.md", "gone.png", "#twice", "../README.md#comment", "gone.md"}
	if got := brokenLinks(t, files, "docs/a.md"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// markdownFiles lists the pages, without those in build output and test fixtures.
func markdownFiles(files fs.FS) ([]string, error) {
	var pages []string
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "testdata"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			pages = append(pages, name)
		}
		return nil
	})
	return pages, err
}

// brokenLinks returns the page's relative links that name no file, or no heading in that file.
func brokenLinks(t *testing.T, files fs.FS, page string) []string {
	t.Helper()
	text := codeSpan.ReplaceAllString(readProse(t, files, page), "code")
	var broken []string
	for _, match := range link.FindAllStringSubmatch(text, -1) {
		target := match[1]
		if !urlScheme.MatchString(target) && !resolves(t, files, page, target) {
			broken = append(broken, target)
		}
	}
	return broken
}

func resolves(t *testing.T, files fs.FS, page, target string) bool {
	t.Helper()
	relative, anchor, _ := strings.Cut(target, "#")
	file := page
	if relative != "" {
		file = path.Join(path.Dir(page), relative)
	}
	if _, err := fs.Stat(files, file); err != nil {
		return false
	}
	return anchor == "" || slices.Contains(anchors(readProse(t, files, file)), anchor)
}

// anchors returns the anchor that GitHub gives each heading: lower case, with no
// punctuation and with hyphens for spaces. A repeated heading also gets a number.
func anchors(text string) []string {
	var all []string
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		title := linkTarget.ReplaceAllString(match[1], "")
		title = punctuation.ReplaceAllString(title, "")
		name := strings.ReplaceAll(strings.ToLower(title), " ", "-")
		anchor := name
		if seen[name] > 0 {
			anchor = fmt.Sprintf("%s-%d", name, seen[name])
		}
		seen[name]++
		all = append(all, anchor)
	}
	return all
}

// readProse reads a page without its fenced blocks, in which # starts no heading.
func readProse(t *testing.T, files fs.FS, page string) string {
	t.Helper()
	data, err := fs.ReadFile(files, page)
	if err != nil {
		t.Fatal(err)
	}
	return fencedBlock.ReplaceAllString(string(data), "")
}
