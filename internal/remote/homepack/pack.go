// Package homepack carries a lane's HOME, where agents keep their sessions, from one pod to the next.
//
// Pack writes a tar archive of what is worth keeping, and Unpack writes that into a
// directory. An agent wrote the files, so neither trusts them.
package homepack

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/attempt/caches"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// installed is where npm, pip, go and cargo put what a lane installs in its HOME.
var installed = []string{".local/bin", ".local/lib", "go/bin", ".cargo/bin"}

// An entry is a directory, a regular file or a symbolic link.
type entry struct {
	name   string
	info   fs.FileInfo
	target string // of a link
}

// Pack writes the directories, regular files and links in dir as a tar archive, with their modes
// and times. It follows no link. A missing dir gives an empty archive.
//
// It leaves out the tools' caches, installed programs, and what it may not read. If the rest is
// too large, it also leaves out the largest parts, and the agents' sessions last of all.
func Pack(dir string, to io.Writer) error {
	archive := tar.NewWriter(to)
	root, err := os.OpenRoot(dir)
	if fileio.IsMissing(err) {
		return archive.Close()
	}
	if err != nil {
		return err
	}
	defer root.Close()
	entries, err := list(root, ".", slices.Concat(caches.All(), installed))
	if err != nil {
		return err
	}
	for _, e := range choose(entries) {
		if err := write(archive, root, e); err != nil {
			return err
		}
	}
	return archive.Close()
}

// list returns the entries beneath dir, each directory before what it holds. It passes over the paths
// in leaveOut, and over FIFOs, sockets and devices, which include an overlay's marks of deletion.
func list(root *os.Root, dir string, leaveOut []string) (entries []entry, err error) {
	infos, err := fileio.ReadDir(root, dir)
	if err != nil && (dir == "." || !isOutOfReach(err)) {
		return nil, fileio.ReadError(dir, err)
	}
	for _, info := range infos {
		e := entry{name: fileio.Join(dir, info.Name()), info: info}
		switch {
		case fileio.TooDeep(e.name) || slices.Contains(leaveOut, e.name):
		case info.Mode().IsRegular():
			entries = append(entries, e)
		case info.Mode().Type() == fs.ModeSymlink:
			if e.target, err = root.Readlink(e.name); err == nil {
				entries = append(entries, e)
			}
		case info.IsDir():
			inside, err := list(root, e.name, leaveOut)
			if err != nil {
				return nil, err
			}
			entries = append(append(entries, e), inside...)
		}
	}
	return entries, nil
}

func write(archive *tar.Writer, root *os.Root, e entry) error {
	header := &tar.Header{Name: e.name, Mode: int64(e.info.Mode().Perm()), ModTime: e.info.ModTime(), Format: tar.FormatPAX}
	var content []byte
	switch {
	case e.info.IsDir():
		header.Typeflag = tar.TypeDir
	case e.target != "":
		header.Typeflag, header.Linkname = tar.TypeSymlink, e.target
	default:
		var err error
		content, err = read(root, e)
		if isOutOfReach(err) {
			return nil
		}
		if err != nil {
			return fileio.ReadError(e.name, err)
		}
		header.Typeflag, header.Size = tar.TypeReg, int64(len(content))
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}

// read returns no more of a file than it had when it was listed.
func read(root *os.Root, e entry) ([]byte, error) {
	file, err := fileio.OpenRegular(root, e.name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, e.info.Size()))
}

// isOutOfReach reports whether err means that the agent has made an entry unreadable, or has just replaced it.
func isOutOfReach(err error) bool {
	return err != nil && (errors.Is(err, fs.ErrPermission) || fileio.IsReplaced(err))
}
