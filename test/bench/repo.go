package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

// sourcePath names a repository's i'th file: 20 to a directory, three levels down.
func sourcePath(i int) string { return fmt.Sprintf("src/area%d/part%d/file%d.txt", i/400, i/20, i) }

// sourceText returns lines of 40 bytes, which compress about as well as source code.
func sourceText(lines int, random *rand.Rand) (text []byte) {
	for line := range lines {
		text = fmt.Appendf(text, "\tvalue%03d := compute(%016x)\n", line, random.Uint64())
	}
	return text
}

// repo returns a packed repository with one commit of that many files, of 2 KB on average.
func (r *rig) repo(files int) (string, error) {
	dir := r.path(fmt.Sprint("repo", files))
	if os.Mkdir(dir, 0o755) != nil {
		return dir, nil // made for an earlier row
	}
	var stream bytes.Buffer
	stream.WriteString("commit refs/heads/main\ncommitter bench <bench@example.test> 0 +0000\ndata 0\n")
	stream.WriteString("M 100644 inline .gitignore\ndata 7\nbuild/\n")
	random := rand.New(rand.NewPCG(1, 1))
	for i := range files - 1 {
		text := sourceText(1+random.IntN(100), random)
		fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s", sourcePath(i), len(text), text)
	}
	for _, args := range [][]string{{"init", "--quiet", "--initial-branch=main"}, {"fast-import", "--quiet"}, {"reset", "--quiet", "--hard"}} {
		cmd := r.command(dir, "git", args...)
		if args[0] == "fast-import" {
			cmd.Stdin = &stream
		}
		if _, err := output(cmd); err != nil {
			return "", err
		}
	}
	// Git reads every file that is as new as its index, which in a checkout in use is none.
	time.Sleep(time.Second)
	_, err := output(r.command(dir, "git", "status"))
	return dir, err
}

// writeFiles writes files, by their path below dir.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// repoOf returns a new repository with one commit of those files.
func (r *rig) repoOf(files map[string]string) (string, error) {
	dir := r.path(newID())
	if err := writeFiles(dir, files); err != nil {
		return "", err
	}
	_, err := timed(
		r.command(dir, "git", "init", "--quiet", "--initial-branch=main"),
		r.command(dir, "git", "add", "."),
		r.command(dir, "git", "-c", "user.name=bench", "-c", "user.email=bench@example.test", "commit", "--quiet", "--message=Start"))
	return dir, err
}
