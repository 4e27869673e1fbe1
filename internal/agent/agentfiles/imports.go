package agentfiles

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/textfile"
)

// maxImportDepth is how far Claude Code and Gemini CLI follow imports.
const maxImportDepth = 5

// importOrCode matches a span of code, or else an import: a space, an @ and a path, up to any #fragment.
var importOrCode = lazyregexp.New("``.*?``|`[^`]*`" + `|(?:^|\s)@((?:[^\s\\#]|\\ )+)`)

// mayImport reports whether an agent reads each @path in f as a file to include.
func (f file) mayImport() bool {
	base := filepath.Base(f.place)
	isRule := filepath.Base(f.entry.place) == "rules" && isMarkdown(base)
	return f.importDepth < maxImportDepth && (base == "CLAUDE.md" || base == "GEMINI.md" || isRule || f.importDepth > 0)
}

// followImports lists the files that f imports. It returns f's text, in which each import leads to its file in the lane.
func (c *collector) followImports(f file, text []byte) (rewritten []byte) {
	var fence []byte // that opened the block of code that the line is in
	for line := range bytes.Lines(textfile.TrimBOM(text)) {
		trimmed := bytes.TrimSpace(line)
		switch {
		case fence != nil && bytes.HasPrefix(trimmed, fence):
			fence = nil
		case fence != nil:
		case bytes.HasPrefix(trimmed, []byte("```")), bytes.HasPrefix(trimmed, []byte("~~~")):
			fence = trimmed[:len(trimmed)-len(bytes.TrimLeft(trimmed, "`~"))]
		case bytes.ContainsRune(line, '@'):
			line = c.followImportsOfLine(f, line)
		}
		rewritten = append(rewritten, line...)
	}
	return rewritten
}

func (c *collector) followImportsOfLine(f file, line []byte) (rewritten []byte) {
	done := 0
	for _, match := range importOrCode.FindAllSubmatchIndex(line, -1) {
		if start, end := match[2], match[3]; start >= 0 {
			rewritten = append(rewritten, line[done:start]...)
			rewritten = append(rewritten, c.followImport(f, string(line[start:end]))...)
			done = end
		}
	}
	return append(rewritten, line[done:]...)
}

// followImport lists the file that from imports by that spelling, and returns the spelling for the lane.
//
// Markdown that lies beside the entry keeps its place. Any other file goes to a directory "imported"
// there, since in its own place a program could take it for its settings.
func (c *collector) followImport(from file, spelling string) string {
	path, place := c.locateImport(from, strings.ReplaceAll(spelling, `\ `, " "))
	if path == "" {
		return spelling // such as @someone
	}
	f := file{entry: from.entry, path: path, real: resolved(path), place: place, importDepth: from.importDepth + 1}
	top := filepath.Dir(from.entry.place)
	_, isBeside := beneath(top, place)
	isFree := c.sources[place] == "" || c.sources[place] == f.real
	if !isBeside || !isFree || !isMarkdown(place) {
		digest := fmt.Sprintf("%.6x", sha256.Sum256([]byte(f.real)))
		f.place = filepath.Join(top, "imported", digest, strings.ReplaceAll(filepath.Base(path), " ", "_"))
	}
	_ = c.visitWithinLimits(f, nil, maxItem) // it leaves out an import that is too large
	if f.place == place || c.sources[f.place] == "" {
		return spelling
	}
	relative, _ := filepath.Rel(filepath.Dir(from.place), f.place) // both are relative to HOME
	return "./" + relative
}

// locateImport returns the host's file that an import names, or "", and where the lane's agent would look for it.
func (c *collector) locateImport(from file, name string) (path, place string) {
	// If from is a link, its imports may be beside either end.
	candidates := []string{filepath.Join(filepath.Dir(from.real), name), filepath.Join(filepath.Dir(from.path), name)}
	place = filepath.Join(filepath.Dir(from.place), name)
	if inHome, ok := strings.CutPrefix(name, "~/"); ok {
		candidates, place = []string{filepath.Join(c.home, inHome)}, filepath.Clean(inHome)
	} else if filepath.IsAbs(name) {
		candidates, place = []string{filepath.Clean(name)}, ""
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err == nil && !info.IsDir() {
			return candidate, place
		}
	}
	return "", ""
}
