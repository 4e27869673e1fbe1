package main

import (
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/image"
)

var targets = []row{
	{"exec", execTrue},
	{"lane", newLane},
	{"throughput", throughput},
	{"tunnels", newTunnels},
	{"swap", swappedEvents},
	{"npm", coldInstall},
	{"shim", shimCost},
	{"memory", laneMemory},
	{"node", apart(warmNodeLane)},
	{"first", apart(firstNodeLane)},
	{"dependencies", apart(manyDependencies)},
	{"go", apart(warmGoLane)},
	{"tracked", apart(manyTrackedFiles)},
	{"ls", apart(listBesideNewFiles)},
	{"lanes", apart(manyLanes)},
}

// The sizes of repositories.
const (
	fewFiles   = 10
	usualFiles = 5000
)

func execTrue(r *rig) error {
	inLane, laneErr := r.addLane(fewFiles)
	inLargeLane, largeErr := r.addLane(usualFiles)
	inSRT, srtErr := r.srt()
	if err := errors.Join(laneErr, largeErr, srtErr); err != nil {
		return err
	}
	podman, err := r.podman()
	if err != nil {
		return err
	}
	m, err := race(15,
		contender{"laneward exec", func() (time.Duration, error) { return timed(inLane("true")) }},
		contender{"srt", func() (time.Duration, error) { return timed(inSRT("true")) }},
		contender{"podman run", func() (time.Duration, error) {
			return timed(podman("run", "--rm", "--network", "none", "--pull", "never", image.DefaultBase, "true"))
		}},
		contender{"laneward exec, 5,000 files", func() (time.Duration, error) { return timed(inLargeLane("true")) }})
	if err != nil {
		return err
	}
	verdict(ratio(m[0], m[1]) <= 0.5, "%.2f of srt's time; the target is at most 0.5", ratio(m[0], m[1]))
	verdict(m[0] < m[2], "%.2f of podman run's; the target is under 1", ratio(m[0], m[2]))
	return nil
}

// editingLane runs a new lane whose agent changes one file, and then runs a script.
func (r *rig) editingLane(repo, id string, file int, script string, flags ...string) *exec.Cmd {
	return r.laneward(repo, slices.Concat([]string{"run", id, "--own", sourcePath(file)}, flags,
		[]string{"--", "sh", "-ec", "echo edit >>" + sourcePath(file) + "\n" + script})...)
}

func newLane(r *rig) error {
	repo, err := r.repo(usualFiles)
	if err != nil {
		return err
	}
	m, err := race(11,
		contender{"laneward run", func() (time.Duration, error) { return timed(r.editingLane(repo, newID(), 0, "")) }},
		contender{"git worktree add, status", func() (time.Duration, error) {
			dir := r.path(newID())
			return timed(r.command(repo, "git", "worktree", "add", "--quiet", dir), r.command(dir, "git", "status"))
		}})
	if err != nil {
		return err
	}
	verdict(m[0]-m[1] <= 350*time.Millisecond, "%s more than git; the target is at most 350ms", brief(m[0]-m[1]))
	return nil
}

// raceProxies returns the probe's times through Laneward, srt, smokescreen and no proxy.
func (r *rig) raceProxies(rounds int, verb string, n int) ([]time.Duration, error) {
	inLane, laneErr := r.addLane(fewFiles, r.probeFlags()...)
	inSRT, srtErr := r.srt()
	if err := errors.Join(laneErr, srtErr); err != nil {
		return nil, err
	}
	behindSmokescreen, stop, err := r.smokescreen()
	if err != nil {
		return nil, err
	}
	defer stop()
	address, count := r.origin.bulk.Addr().String(), strconv.Itoa(n)
	return race(rounds,
		contender{"laneward", func() (time.Duration, error) { return probed(inLane("/mnt/probe", verb, bulkName+":443", count)) }},
		contender{"srt", func() (time.Duration, error) { return probed(inSRT(r.probe, verb, address, count)) }},
		contender{"smokescreen", func() (time.Duration, error) { return probed(behindSmokescreen(r.probe, verb, address, count)) }},
		contender{"no proxy", func() (time.Duration, error) { return probed(r.command(r.dir, r.probe, verb, address, count)) }})
}

func throughput(r *rig) error {
	const size = 2 << 30
	m, err := r.raceProxies(5, "download", size)
	if err != nil {
		return err
	}
	show("laneward's rate", "%.2f GB/s", size/1e9/m[0].Seconds())
	verdict(ratio(m[1], m[0]) >= 5, "%.1f times srt's rate; the target is at least 5", ratio(m[1], m[0]))
	verdict(m[0] < m[2], "%.2f times smokescreen's; the target is above 1", ratio(m[2], m[0]))
	return nil
}

func newTunnels(r *rig) error {
	m, err := r.raceProxies(21, "connect", 1000) // more rounds, since smokescreen is so close
	if err != nil {
		return err
	}
	verdict(ratio(m[0], m[1]) <= 0.25, "%.2f of srt's time; the target is at most 0.25", ratio(m[0], m[1]))
	verdict(m[0] < m[2], "%.2f of smokescreen's; the target is under 1", ratio(m[0], m[2]))
	return nil
}

func swappedEvents(r *rig) error {
	inLane, err := r.addLane(fewFiles, r.probeFlags()...)
	if err != nil {
		return err
	}
	m, err := race(5,
		contender{"through the swap", func() (time.Duration, error) {
			return probed(inLane("/mnt/probe", "events", "https://"+eventsName, "200"))
		}},
		contender{"direct", func() (time.Duration, error) {
			return probed(r.command(r.dir, r.probe, "events", r.origin.events.URL, "200"))
		}})
	if err != nil {
		return err
	}
	verdict(m[0]-m[1] < 2*time.Millisecond, "%s added to an event; the target is under 2ms", brief(m[0]-m[1]))
	return nil
}

func shimCost(r *rig) error {
	handover := filepath.Join(filepath.Dir(r.probe), "handover")
	inLane, err := r.addLane(fewFiles, append(r.probeFlags(), "--mount", handover+":/mnt/handover")...)
	if err != nil {
		return err
	}
	out, err := output(inLane("/mnt/probe", "status", "git,/mnt/handover,"+layout.RealGit, "500"))
	if err != nil {
		return err
	}
	var shimmed, least, bare time.Duration
	if _, err := fmt.Sscan(out, &shimmed, &least, &bare); err != nil {
		return err
	}
	show("git status through the shim", "%s", brief(shimmed))
	show("through an empty Go program", "%s", brief(least))
	show("the image's own git", "%s", brief(bare))
	verdict(shimmed-bare < 1500*time.Microsecond, "%s added; the target is under 1.5ms", brief(shimmed-bare))
	return nil
}

// laneMemory starts lanes one after another, and sees what each adds.
func laneMemory(r *rig) (err error) {
	repo, err := r.repo(usualFiles)
	if err != nil {
		return err
	}
	running := crowd{}
	defer func() { err = cmp.Or(running.finish(), err) }()
	var totals, added []int64
	for i := range 4 {
		w, err := running.start(r, repo, i)
		if err != nil {
			return err
		}
		w.line()
		time.Sleep(3 * time.Second)
		f, err := running.footprint()
		if err != nil {
			return err
		}
		if totals = append(totals, f.total()); i > 0 {
			added = append(added, totals[i]-totals[i-1])
			continue
		}
		show("laneward run", "%s, of which %s is its program's file", megabytes(f.supervisor), megabytes(f.program))
		show("the guest", "%s", megabytes(f.guest))
		show("conmon", "%s", megabytes(f.conmon))
	}
	show("the first lane", "%s", megabytes(totals[0]))
	verdict(median(added) < 10e6, "%s for each further lane; the target is under 10 MB", megabytes(median(added)))
	return nil
}
