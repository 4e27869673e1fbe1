package e2e

import "testing"

func TestTheAdviceLeadsToThePort(t *testing.T) {
	w := newWorld(t)
	const connect = `bash -c 'exec 3<>/dev/tcp/git.example.test/$0 && head -1 <&3' `
	w.completed(w.run("a", "! "+connect+"22", "--map-host", "git.example.test:22="+w.echoServer()))
	w.contains(w.ok("show", "a"), "laneward allow --lane a git.example.test\n", "allow git.example.test:PORT")
	w.contains(w.ok("allow", "--lane", "a", "git.example.test"), "allow git.example.test:PORT")

	for port, advice := range map[string]string{"22": "git.example.test:22", "4711": "git.example.test:PORT"} {
		got := w.sh("a", connect+port)
		w.contains(got.stderr, "Connection refused", "laneward allow --lane a "+advice)
	}
	w.contains(w.ok("net", "log", "a"), "git.example.test:22")

	w.ok("allow", "--lane", "a", "git.example.test:22")
	if got := w.sh("a", "getent hosts git.example.test >/dev/null; "+connect+"22"); got.stdout != "greeting\n" || got.stderr != "" {
		t.Error(got)
	}
}
