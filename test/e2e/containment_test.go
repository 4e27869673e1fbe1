package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// Each row is one rule: what must fail in a lane, and the like of it that must work.
func TestContainment(t *testing.T) {
	w := newWorld(t)
	o := w.origin(hello)
	w.write("../private/key", "made-up\n", "../shared/file", "shared\n")
	w.env = append(w.env, "AWS_SECRET_ACCESS_KEY=made-up", "ORDINARY=host", "PASSED=host", "TZ=Europe/Oslo")
	w.ok(append([]string{"add", "a"}, o.flags("--mount", "../shared:/mnt/shared", "--env", "PASSED", "--pids", "40")...)...)

	for _, rule := range []struct{ name, fails, says, works string }{
		{"host files", "cat " + w.dir + "/private/key", "No such file", "cat /mnt/shared/file"},
		{"the checkout", "ls " + w.repo + "/.git", "No such file", "ls /workspace/.git"},
		{"evidence", "ls " + w.dir + "/state/logs", "No such file", "ls ~"},
		{"declared mounts", "touch /mnt/shared/x", "Read-only", "touch src/x"},
		{"the image", "touch /usr/bin/x", "Read-only", "touch /tmp/x; chmod +x /tmp/x; /tmp/x"},
		{"the shim's policy", "touch /run/laneward/etc/git-setup", "Read-only", "touch ~/git-setup"},
		{"the git directory", "/opt/laneward/libexec/git add src", "Read-only", "/opt/laneward/libexec/git status"},
		{"its mount point", "mv .git moved", "busy", "mv README.md moved; mv moved README.md"},
		{"the network", "curl -sS --noproxy '*' http://" + o.address, "connect", "curl -sSf http://origin.example.test"},
		{"unlisted hosts", "curl -sS --fail-with-body http://other.example.test", "laneward allow --lane a other.example.test", "curl -sSf http://origin.example.test"},
		{"unlisted tunnels", "curl -sS https://other.example.test", "403", "curl -sSf --proxytunnel http://origin.example.test"},
		{"network devices", "ls /sys/class/net | grep -vx lo", "", "ls /sys/class/net/lo"},
		{"capabilities", "chown 0 src/a.txt", "not permitted", "chown $(id -u) src/a.txt; test $(grep -c '^Cap.*:.0*$' /proc/self/status) = 5"},
		{"new privileges", "test $(id -u) = 0", "", "grep -q 'NoNewPrivs:.1' /proc/self/status"},
		{"seccomp", "grep 'Seccomp:.0' /proc/self/status", "", "grep 'Seccomp:.2' /proc/self/status"},
		{"host processes", "grep -l 'laneward.exe[c].a' /proc/[0-9]*/cmdline", "", "grep -l laneward-guest /proc/1/cmdline"},
		{"the guest's descriptors", "ls /proc/1/fd", "Permission denied", "test \"$(ls /proc/self/fd | xargs)\" = '0 1 2 3'"},
		{"the control socket", "ls /run/laneward/control/socket", "No such file", "kill -TERM 1; kill -KILL 1; kill -SEGV 1; sleep 0.1"},
		{"variables", "env | grep -e made-up -e ORDINARY -e LANEWARD_HOME", "", `test "$PASSED $TZ $GIT_CONFIG_GLOBAL $GIT_CONFIG_SYSTEM $GIT_TERMINAL_PROMPT" = "host Europe/Oslo /dev/null /dev/null 0"`},
		{"the pid limit", "for i in $(seq 60); do sleep 5 & done", "fork", "for i in $(seq 20); do sleep 5 & done"},
		{"/tmp between containers", "ls /tmp/x", "No such file", "ls ~/git-setup"},
	} {
		if r := w.sh("a", rule.fails); r.code == 0 || r.code == 125 || !strings.Contains(r.stdout+r.stderr, rule.says) {
			t.Errorf("%s: not stopped with %q\n%s", rule.name, rule.says, r)
		}
		if r := w.sh("a", rule.works); r.code != 0 {
			t.Errorf("%s: the allowed form fails\n%s", rule.name, r)
		}
	}
	if got := o.requests.Load(); got != 3 {
		t.Errorf("the origin got %d requests, and 3 were allowed", got)
	}
	w.contains(w.read(w.show("a").LogDir, "a.net.jsonl"), "origin.example.test", "other.example.test")

	w.ok("add", "b")
	if r := w.sh("b", "ls ~/git-setup"); r.code == 0 {
		t.Error("lanes share a HOME")
	}
}

func TestAnEmptyListBlocksEverything(t *testing.T) {
	w := newWorld(t)
	o := w.origin(hello)
	r := w.completed(w.run("a", "! curl -sf http://origin.example.test; ! curl -sf --noproxy '' http://"+o.address, "--map-host", o.mapping()))
	if o.requests.Load() != 0 || len(r.BlockedHosts) != 2 || r.BlockedHosts[0] != "origin.example.test:80" {
		t.Errorf("%d requests\n%s", o.requests.Load(), r)
	}
	w.completed(w.run("a", "curl -sf http://origin.example.test", "--allow", "origin.example.test"))
}

// /var/run is a link in the image, so this mount lands elsewhere than planned.
func TestTheMountTableIsVerifiedBeforeTheAgentStarts(t *testing.T) {
	w := newWorld(t)
	w.write("../shared/file", "")
	r := w.run("a", "touch src/ran", "--own", "src", "--mount", "../shared:/var/run/shared")
	if r.code != 125 || r.Status != lane.Pending || !strings.Contains(r.stderr, "/run/shared is mounted, and is not in the plan") || exists(r.Worktree, "src/ran") {
		t.Error(r)
	}
	w.awaitNoContainers()
	w.completed(w.run("b", "touch src/ran", "--own", "src", "--mount", "../shared:/var/shared"))
}

func TestALanesTextCannotDriveTheTerminal(t *testing.T) {
	w := newWorld(t)
	const attack = `$(printf '\033]52;c;eA==\a\033[2J')`
	r := w.laneward("run", "a", "--", "sh", "-c", `echo "said`+attack+`"; touch "name`+attack+`"; git add "sub`+attack+`"; echo "APPROVAL REQUIRED `+attack+`"`)
	all := r.stdout + r.stderr + w.ok("show", "a") + w.ok("show", "--json", "a") + w.ok("logs", "a") + w.laneward("rm", "a").stderr
	w.contains(all, "said", `name\x1b`, "REFUSED")
	if strings.ContainsAny(all, "\x1b\a") {
		t.Errorf("control characters got through: %q", all)
	}
	w.contains(w.sh("a", `echo "`+attack+`"`).stdout, "\x1b[2J") // exec is a plain pipe
}

// nowhere fails the test if a secret can be found from inside the lane, or in what the host kept of it.
func (w *world) nowhere(id string, secrets ...string) {
	w.t.Helper()
	dump := w.must(w.sh(id, `env; cat /proc/[0-9]*/cmdline; /opt/laneward/libexec/git cat-file --batch-all-objects --batch
		find /workspace /home /run /tmp /etc ! -readable -prune -o -type f -exec cat {} +`))
	r := w.show(id)
	for _, dir := range []string{filepath.Dir(r.Worktree), filepath.Join(w.dir, "state")} {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				data, _ := os.ReadFile(path)
				dump += string(data)
			}
			return nil
		})
	}
	w.contains(dump, "readme")
	for _, secret := range secrets {
		if i := strings.Index(dump+r.stdout, secret); i >= 0 {
			w.t.Errorf("%q leaked: %.200q", secret, (dump + r.stdout)[max(0, i-100):])
		}
	}
}
