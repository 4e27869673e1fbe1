package shim

import (
	"crypto/sha256"
	"fmt"
	"io"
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
	if len(head) == 0 || len(head) < lfsPointerLimit && isLFSPointer(string(head)) {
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

func isLFSPointer(text string) bool {
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && !strings.HasPrefix(line, "ext-") {
			lines = append(lines, line)
		}
	}
	if len(lines) != 3 || lines[0] != lfsVersion {
		return false
	}
	oid, hasOID := strings.CutPrefix(lines[1], "oid sha256:")
	size, hasSize := strings.CutPrefix(lines[2], "size ")
	_, err := strconv.ParseUint(size, 10, 63)
	return hasOID && len(oid) == 2*sha256.Size && isHex(oid) && hasSize && err == nil
}
