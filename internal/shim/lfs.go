package shim

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const (
	lfsVersion = "version https://git-lfs.github.com/spec/v1"
	// Git LFS never treats a file of this size or more as a pointer.
	lfsPointerLimit = 1024
)

// LFSClean does what Git LFS's clean filter does, but stores nothing. It turns a
// file's content into the pointer that git holds for it, so that a file that was only
// touched compares as unchanged. Empty input and a pointer are copied as they are.
func LFSClean(in io.Reader, out io.Writer) error {
	head, err := io.ReadAll(io.LimitReader(in, lfsPointerLimit))
	if err != nil {
		return err
	}
	if len(head) == 0 || lfsObjectOf(head) != "" {
		_, err := out.Write(head)
		return err
	}
	hash := sha256.New()
	hash.Write(head)
	rest, err := io.Copy(hash, in)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "%s\noid sha256:%x\nsize %d\n", lfsVersion, hash.Sum(nil), int64(len(head))+rest)
	return err
}

// LFSSmudge does what Git LFS's smudge filter does, but downloads nothing. It turns a
// pointer into the content that gitDir holds for it. If there is none, it keeps the
// pointer and writes a warning. Any other input is copied as it is.
func LFSSmudge(gitDir string, in io.Reader, out, warnings io.Writer) error {
	head, err := io.ReadAll(io.LimitReader(in, lfsPointerLimit))
	if err != nil {
		return err
	}
	content := io.MultiReader(bytes.NewReader(head), in)
	if oid := lfsObjectOf(head); oid != "" {
		if object, err := os.Open(filepath.Join(gitDir, "lfs", "objects", oid[:2], oid[2:4], oid)); err == nil {
			defer object.Close()
			content = object
		} else {
			fmt.Fprintf(warnings, "git: the lane does not have the LFS object %.12s, so its file is only a pointer\n", oid)
		}
	}
	_, err = io.Copy(out, content)
	return err
}

// lfsObjectOf returns the id that a pointer names, or "" if head, the start of a file, is no pointer.
func lfsObjectOf(head []byte) string {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(string(head))) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && !strings.HasPrefix(line, "ext-") {
			lines = append(lines, line)
		}
	}
	if len(head) >= lfsPointerLimit || len(lines) != 3 || lines[0] != lfsVersion {
		return ""
	}
	oid, hasOID := strings.CutPrefix(lines[1], "oid sha256:")
	size, hasSize := strings.CutPrefix(lines[2], "size ")
	_, err := strconv.ParseUint(size, 10, 63)
	if !hasOID || len(oid) != 2*sha256.Size || !isHex(oid) || !hasSize || err != nil {
		return ""
	}
	return oid
}
