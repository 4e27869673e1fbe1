package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

var scales = []row{
	{"files", tenfold(100_000, "files", largeRepository, nil)},
	{"entries", tenfold(10_000, "entries", longAllowlist, pastAllowlist)},
	{"output", tenfold(1000, "MB of output", longOutput, pastOutput)},
	{"connections", tenfold(2000, "connections", openConnections, pastConnections)},
}

// linear is the most that ten times the work may cost: ten times as much, and a fifth for noise.
const linear = 12

// A cost is what some work took, in time and in bytes of memory.
type cost struct {
	time   time.Duration
	memory int64
}

// tenfold measures work at a tenth of large and at large. past, if set, goes
// beyond the limit and returns the refusal.
func tenfold(large int, unit string, work func(r *rig, n int) (cost, error), past func(*rig) (string, error)) func(*rig) error {
	return func(r *rig) error {
		var costs []cost
		for _, n := range []int{large / 10, large} {
			var times []time.Duration
			var memories []int64
			for range 3 { // the first fills the caches, and the median leaves it out
				time.Sleep(settle)
				c, err := work(r, n)
				if err != nil {
					return err
				}
				times, memories = append(times, c.time), append(memories, c.memory)
			}
			c := cost{median(times), median(memories)}
			show(fmt.Sprint(n, " ", unit), "%s, %s", brief(c.time), megabytes(c.memory))
			costs = append(costs, c)
		}
		slower, larger := ratio(costs[1].time, costs[0].time), float64(costs[1].memory)/float64(costs[0].memory)
		verdict(max(slower, larger) <= linear, "ten times the work takes %.1f times the time and %.1f times the memory", slower, larger)
		if past == nil {
			return nil
		}
		refusal, err := past(r)
		if err == nil {
			show("past the limit", "%s", refusal)
		}
		return err
	}
}

// spent runs a lane, and returns its time and the peak of its supervisor's memory.
// The kernel's own account at exit would mix in git's, and that of this process.
func spent(cmd *exec.Cmd) (c cost, err error) {
	cmd.Stdout = io.Discard
	var stderr strings.Builder
	cmd.Stderr = &stderr
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			c.time = time.Since(began)
			return c, explain(cmd, err, &stderr)
		case <-time.After(10 * time.Millisecond):
			bytes, _ := peak(cmd.Process.Pid) // it fails once the process has ended
			c.memory = max(c.memory, bytes)
		}
	}
}

func largeRepository(r *rig, files int) (cost, error) {
	repo, err := r.repo(files)
	if err != nil {
		return cost{}, err
	}
	return spent(r.editingLane(repo, newID(), 0, ""))
}

// smallLane is editingLane on a small repository, with the probe.
func (r *rig) smallLane(id, script string) (*exec.Cmd, error) {
	repo, err := r.repo(fewFiles)
	return r.editingLane(repo, id, 0, script, r.probeFlags()...), err
}

// allowing makes cmd read settings that allow n domains, of which every other is a wildcard.
func (r *rig) allowing(n int, cmd *exec.Cmd) error {
	var entries []string
	for i := range n {
		entries = append(entries, fmt.Sprintf("%shost%d.example.test", strings.Repeat("*.", i%2), i))
	}
	settings, err := json.Marshal(map[string]any{"allowed_domains": entries})
	file := r.path("long/laneward/config.json")
	cmd.Env = append(cmd.Env, "XDG_CONFIG_HOME="+r.path("long"))
	return cmp.Or(err, os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, settings, 0o600))
}

func longAllowlist(r *rig, entries int) (cost, error) {
	cmd, err := r.smallLane(newID(), "/mnt/probe connect "+bulkName+":443 100")
	if err := cmp.Or(err, r.allowing(entries, cmd)); err != nil {
		return cost{}, err
	}
	return spent(cmd)
}

func pastAllowlist(r *rig) (string, error) {
	cmd, err := r.smallLane(newID(), "")
	if err := cmp.Or(err, r.allowing(100_000, cmd)); err != nil {
		return "", err
	}
	return refusalOf(cmd)
}

func printing(megabytes int) string {
	return fmt.Sprintf("yes 'ok   example.test/package  \033[32mpassed\033[0m in 0.01s, with nothing more to say' | head -c %d", megabytes*1e6)
}

func longOutput(r *rig, megabytes int) (cost, error) {
	cmd, err := r.smallLane(newID(), printing(megabytes))
	if err != nil {
		return cost{}, err
	}
	return spent(cmd)
}

// pastOutput returns the last line of a log that is full.
func pastOutput(r *rig) (string, error) {
	id := newID()
	cmd, err := r.smallLane(id, printing(300))
	if err == nil {
		_, err = spent(cmd)
	}
	if err != nil {
		return "", err
	}
	last, err := output(r.command(r.dir, "tail", "-n", "1", r.path("state/logs/"+id+".log")))
	return strings.TrimSpace(last), err
}

func (r *rig) holding(n int) (*exec.Cmd, error) {
	inLane, err := r.addLane(fewFiles, r.probeFlags()...)
	return inLane("/mnt/probe", "hold", bulkName+":443", strconv.Itoa(n)), err
}

func openConnections(r *rig, n int) (c cost, err error) {
	cmd, err := r.holding(n)
	if err != nil {
		return c, err
	}
	w, err := startWaiter(cmd)
	if err != nil {
		return c, err
	}
	var timeErr error
	c.time, timeErr = nanoseconds(w.line())
	c.memory, err = peak(w.Process.Pid)
	return c, cmp.Or(w.finish(), timeErr, err)
}

func pastConnections(r *rig) (string, error) {
	cmd, err := r.holding(3000)
	if err != nil {
		return "", err
	}
	return refusalOf(cmd)
}

// refusalOf runs a command that must fail, and returns the first line that it prints.
func refusalOf(cmd *exec.Cmd) (string, error) {
	out, err := cmd.CombinedOutput()
	if err == nil {
		return "", fmt.Errorf("%.200s was not refused", cmd)
	}
	first, _, _ := strings.Cut(string(out), "\n")
	return first, nil
}
