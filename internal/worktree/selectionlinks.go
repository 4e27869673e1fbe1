package worktree

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A LinkedSelection is a Selection whose symbolic links have been read.
type LinkedSelection struct {
	all   *Selection
	names []string          // of all its files, sorted; nil if it has no links
	links map[string]string // the target of each link
}

// ReadLinks reads the symbolic links among the files of s.
func (s *Selection) ReadLinks(ctx context.Context) (*LinkedSelection, error) {
	linked := &LinkedSelection{all: s, links: map[string]string{}}
	for name, file := range s.files {
		if file.Mode != git.ModeLink {
			continue
		}
		linked.links[name] = file.Target
		if file.Target == "" { // the baseline does not have this version of it
			target, err := s.w.hostGit().Blob(ctx, file.OID)
			if err != nil {
				return nil, err
			}
			linked.links[name] = string(target)
		}
	}
	if len(linked.links) > 0 {
		linked.names = slices.Sorted(maps.Keys(s.files))
	}
	return linked, nil
}

// Reading returns the files that a program needs in order to read the paths that match. Those
// are the files that match, and the symbolic links within the tree with all that they lead to.
func (s *LinkedSelection) Reading(match func(name string) bool) *Selection {
	f := &linkFollower{LinkedSelection: s, needed: map[string]bool{}}
	for link := range s.links {
		f.addMatchesThrough(link, match)
	}
	read := &Selection{w: s.all.w, base: s.all.base, files: map[string]baselineFile{}, linked: f.needed}
	for name, file := range s.all.files {
		if f.needed[name] || match(name) {
			read.files[name] = file
		}
	}
	return read
}

// IsLinkedTo reports whether Reading has followed a link through or to name, even if the tree has no file there.
func (s *Selection) IsLinkedTo(name string) bool { return s.linked[name] }

// A linkFollower works out what the symbolic links of a tree lead to.
type linkFollower struct {
	*LinkedSelection
	needed map[string]bool
}

// addMatchesThrough adds the link if it matches, and each file that matches by its path through the link.
func (f *linkFollower) addMatchesThrough(link string, match func(name string) bool) {
	if match(link) {
		f.add(link)
	}
	dir, _ := f.resolve(link)
	for _, name := range f.beneath(dir) {
		if alias := path.Join(link, strings.TrimPrefix(name, dir+"/")); match(alias) {
			f.add(alias)
		}
	}
}

// add adds the links on the way to name, and the file or all of the directory that it stands for.
func (f *linkFollower) add(name string) {
	end, passed := f.resolve(name)
	for _, link := range passed {
		f.needed[link] = true
	}
	if end == "" || f.needed[end] {
		return
	}
	f.needed[end] = true
	for _, inside := range f.beneath(end) {
		f.add(inside)
	}
}

// resolve follows name as the kernel would. end is "" if that leads out of the tree, or round in a circle.
func (f *linkFollower) resolve(name string) (end string, passed []string) {
	end = "."
	for steps := strings.Split(name, "/"); len(steps) > 0; {
		next := path.Join(end, steps[0])
		steps = steps[1:]
		target, isLink := f.links[next]
		if isLink {
			passed = append(passed, next)
			steps = append(strings.Split(target, "/"), steps...)
		} else {
			end = next
		}
		if end == ".." || path.IsAbs(target) || len(passed) > maxSymlinks {
			return "", passed
		}
	}
	return end, passed
}

// beneath lists the files in a directory, at any depth. It lists none for "".
func (f *linkFollower) beneath(dir string) []string {
	if dir == "." {
		return f.names
	}
	first, _ := slices.BinarySearch(f.names, dir+"/")
	last := first
	for dir != "" && last < len(f.names) && fileio.Within(f.names[last], dir) {
		last++
	}
	return f.names[first:last]
}
