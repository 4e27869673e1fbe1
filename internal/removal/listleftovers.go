package removal

import (
	"context"

	"github.com/laneward/laneward/internal/toolhost"
	"github.com/laneward/laneward/internal/util/filelock"
)

// listLeftovers lists the files of containers that belong to no lane. When root
// runs Laneward, those include the mirrors of the person's mounts.
func (s *survey) listLeftovers() {
	for _, dir := range s.Containers.AbandonedProbes() {
		s.addLeftover("files of a killed container", "", dir)
	}
	for _, dir := range toolhost.Dirs(s.Dirs) {
		item := Item{Kind: KindLeftover, Name: "files of the network tools", Path: dir.Path}
		if filelock.IsTaken(dir.Lock) {
			item.Reason = reasonInUse
		}
		item.remove = func(context.Context) (bool, error) {
			unlock, err := filelock.Try(dir.Lock)
			if err != nil {
				return false, nil //nolint:nilerr // a tool has started since
			}
			defer unlock()
			return s.removeAll(dir.Path)
		}
		s.add(item)
	}
}

// addLeftover lists a directory that nothing will ever use again.
func (s *survey) addLeftover(name, repository, dir string) {
	remove := func(context.Context) (bool, error) { return s.removeAll(dir) }
	s.add(Item{Kind: KindLeftover, Name: name, Repository: repository, Path: dir, remove: remove})
}

// removeAll removes paths. It returns what an Item's remove function does.
func (s *survey) removeAll(paths ...string) (removed bool, err error) {
	for _, path := range paths {
		if err := s.Containers.RemoveAll(path); err != nil {
			return false, err
		}
	}
	return true, nil
}
