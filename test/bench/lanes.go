package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func manyLanes(r *rig) error {
	repo, err := r.repo(1000)
	if err != nil {
		return err
	}
	atOnce := func(n int, meanwhile func(crowd) error) (time.Duration, error) {
		took, err := r.lanesAtOnce(repo, n, meanwhile)
		return took, errors.Join(err, r.removeLanes())
	}
	// This round also warms the caches.
	if _, err := atOnce(30, measureSleep); err != nil {
		return err
	}
	var memory int64
	m, err := raceAfter(0, 3,
		contender{"3 lanes at once", func() (time.Duration, error) { return atOnce(3, func(crowd) error { return nil }) }},
		contender{"30 lanes at once", func() (time.Duration, error) {
			return atOnce(30, func(lanes crowd) error {
				f, err := lanes.footprint()
				memory = f.total()
				return err
			})
		}})
	if err != nil {
		return err
	}
	show("the memory of 30", "%s", megabytes(memory))
	verdict(ratio(m[1], m[0]) <= 10, "%.1f times the time; the target is at most 10", ratio(m[1], m[0]))
	return nil
}

// lanesAtOnce starts n lanes together, and ends them once all of their agents are running.
// It calls meanwhile before it ends them, and does not count that time.
func (r *rig) lanesAtOnce(repo string, n int, meanwhile func(crowd) error) (time.Duration, error) {
	syscall.Sync()
	began, lanes := time.Now(), crowd{}
	for i := range n {
		if _, err := lanes.start(r, repo, i); err != nil {
			return 0, errors.Join(err, lanes.finish())
		}
	}
	for _, w := range lanes {
		w.line()
	}
	starting := time.Since(began)
	err := meanwhile(lanes)
	began = time.Now()
	err = cmp.Or(lanes.finish(), err)
	return starting + time.Since(began), err
}

// measureSleep adds up the processor time of all that runs for lanes whose agents do nothing.
func measureSleep(lanes crowd) error {
	const period = time.Minute
	groups := map[string][]int{}
	for id, w := range lanes {
		conmon, guest, err := containerOf(id)
		if err != nil {
			return err
		}
		groups["laneward run"] = append(groups["laneward run"], w.Process.Pid)
		groups["the guests"] = append(groups["the guests"], guest)
		groups["conmon"] = append(groups["conmon"], conmon)
	}
	groups["Podman's service"] = podmanServices(ownerOf(groups["conmon"][0]))

	time.Sleep(5 * time.Second) // for the last lane to finish starting
	before := processorTimes(groups)
	time.Sleep(period)
	after := processorTimes(groups)
	var total float64
	for _, name := range []string{"laneward run", "the guests", "conmon", "Podman's service"} {
		percent := 100 * ratio(max(after[name]-before[name], 0), period)
		show(name+", asleep", "%.2f%% of a core", percent)
		total += percent
	}
	verdict(total < 1, "%.2f%% of a core for %d sleeping lanes; the target is under 1%%", total, len(lanes))
	return nil
}

// processorTimes returns what each group of processes has used so far. One that has ended counts for nothing.
func processorTimes(groups map[string][]int) map[string]time.Duration {
	times := map[string]time.Duration{}
	for name, pids := range groups {
		for _, pid := range pids {
			clock := int32(^pid<<3 | 2) // as clock_getcpuclockid(3) makes it
			var used unix.Timespec
			if unix.ClockGettime(clock, &used) == nil {
				times[name] += time.Duration(used.Nano())
			}
		}
	}
	return times
}

// podmanServices finds an account's `podman system service` processes.
func podmanServices(uid int) (pids []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*") // the pattern is valid
	for _, dir := range processes {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		args, _ := os.ReadFile(dir + "/cmdline") // a process that cannot be read has ended
		if bytes.Contains(args, []byte("\x00system\x00service\x00")) && ownerOf(pid) == uid {
			pids = append(pids, pid)
		}
	}
	return pids
}

// ownerOf returns the uid of a process, or -1.
func ownerOf(pid int) int {
	var stat syscall.Stat_t
	if syscall.Stat(fmt.Sprint("/proc/", pid), &stat) != nil {
		return -1
	}
	return int(stat.Uid)
}
