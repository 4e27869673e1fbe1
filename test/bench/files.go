package main

import (
	"fmt"
	"os"
	"syscall"
	"time"
)

const trivialCheck = `{"version": 1, "checks": {"lane": [{"name": "trivial", "command": ["true"]}]}}`

// manyTrackedFiles removes each side's files after its turn, untimed, so that the row needs little disk.
func manyTrackedFiles(r *rig) error {
	repo, err := r.repo(100_000)
	if err != nil {
		return err
	}
	if err := writeFiles(repo, map[string]string{".laneward/project.json": trivialCheck}); err != nil {
		return err
	}
	m, err := race(3,
		contender{"laneward run", func() (time.Duration, error) {
			took, err := timed(r.editingLane(repo, newID(), 0, ""))
			if err != nil {
				return 0, err
			}
			defer syscall.Sync()
			return took, r.removeLanes()
		}},
		contender{"git worktree add, status", func() (time.Duration, error) {
			dir := r.path(newID())
			took, err := timed(r.command(repo, "git", "worktree", "add", "--quiet", dir), r.command(dir, "git", "status"))
			if err != nil {
				return 0, err
			}
			defer syscall.Sync()
			return took, os.RemoveAll(dir)
		}})
	if err != nil {
		return err
	}
	verdict(ratio(m[0], m[1]) <= 1.2, "%.2f of git's time; the target is at most 1.2", ratio(m[0], m[1]))
	return nil
}

// addLaneWithNewFiles makes a judged lane, since ls reads the worktree of no other. It then writes that many
// files there in each of that many directories. Git ignores none.
func (r *rig) addLaneWithNewFiles(dirs, files int) error {
	repo, err := r.repo(fewFiles)
	if err != nil {
		return err
	}
	id := newID()
	script := fmt.Sprintf(`for d in $(seq %d); do mkdir -p new/$d; for f in $(seq %d); do echo $d $f >new/$d/$f; done; done`, dirs, files)
	_, err = timed(r.editingLane(repo, id, 0, ""), r.laneward(repo, "exec", id, "--", "sh", "-ec", script))
	return err
}

// listBesideNewFiles compares two states, of one lane each.
func listBesideNewFiles(usual *rig) error {
	if err := usual.addLaneWithNewFiles(1, 3); err != nil {
		return err
	}
	return apart(func(crowded *rig) error {
		if err := crowded.addLaneWithNewFiles(1000, 200); err != nil {
			return err
		}
		syscall.Sync()
		m, err := race(9,
			contender{"ls, beside 3 new files", func() (time.Duration, error) { return timed(usual.laneward(usual.dir, "ls")) }},
			contender{"ls, beside 200,000", func() (time.Duration, error) { return timed(crowded.laneward(crowded.dir, "ls")) }})
		if err != nil {
			return err
		}
		verdict(ratio(m[1], m[0]) <= 2, "%.2f times the time; the target is at most 2", ratio(m[1], m[0]))
		return nil
	})(usual)
}
