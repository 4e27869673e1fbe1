package shim

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// newLayout makes a lane, and every kind of neighbour, in a new directory.
func newLayout(t *testing.T) (root string, p Policy) {
	root = tempDir(t)
	for _, repo := range []string{"lane", "lane2", "lane/nested"} {
		newRepo(t, root+"/"+repo)
	}
	git(t, root, "init", "-q", "--bare", "bare")
	git(t, root+"/lane", "worktree", "add", "-q", "../linked")
	write(t, root+"/lane/src/deep/file", "")
	write(t, root+"/lane/hollow/.git/HEAD", "not a ref\n")
	write(t, root+"/lane/away/.git", "gitdir: ../../lane2/.git\n")
	write(t, root+"/gitfile/.git", "gitdir: ../lane/.git\r\n")
	must(t, os.Symlink("lane/src/deep", root+"/in"))
	must(t, os.Symlink("../lane2", root+"/lane/out"))
	return root, Policy{Worktree: root + "/lane"}
}

// callAt reads "DIR NAME=VALUE... ARG...", in which @ stands for root.
func callAt(root, line string) Call {
	words := strings.Fields(strings.ReplaceAll(line, "@", root))
	c := Call{Dir: words[0], Args: words[1:], Env: gitEnv()}
	for len(c.Args) > 0 && strings.HasPrefix(c.Args[0], "GIT_") {
		c.Env, c.Args = append(c.Env, c.Args[0]), c.Args[1:]
	}
	return c
}

func TestFindsTheRepositoryThatGitDoes(t *testing.T) {
	root, p := newLayout(t)
	for line, onLane := range map[string]bool{
		"@/lane": true, "@/lane/src/deep": true, "@/lane/.git/refs": true, "@/lane/hollow": true,
		"@/in": true, "@/linked": true, "@/gitfile": true,
		"@ -C lane -C src": true, "@ -C in/..": true, "@/lane2 -C @/lane": true,
		"@ --git-dir lane/.git": true, "@/lane2 --git-dir=lane/.git -C ..": true, "@ --git-dir=gitfile/.git": true,
		"@ GIT_DIR=lane/.git": true, "@/lane2 GIT_COMMON_DIR=@/lane/.git": true,
		"@/lane --work-tree=@/lane2": true, "@/lane/.git --bare": true,
		"@ GIT_DIR=lane2/.git --git-dir=lane/.git": true,

		"@/lane2": false, "@/bare": false, "@/lane/nested": false, "@/lane/away": false, "@/lane/out": false,
		"@/lane -C ../lane2": false, "@/lane -C out/../bare": false, "@/lane GIT_DIR=@/bare": false,
		"@/lane --git-dir=@/bare --work-tree=.": false, "@ GIT_DIR=lane/.git --git-dir=bare": false,
		"@ --git-dir=missing": false,
	} {
		out, _ := tryGit(callAt(root, line+" rev-parse --path-format=absolute --git-common-dir"))
		if (out == p.Worktree+"/.git") != onLane {
			t.Errorf("%s: git is on %s", line, out)
		}
		c := callAt(root, line+" -c user.name=x commit")
		d := p.Decide(c)
		untouched := d.Action == Run && slices.Equal(d.Args, c.Args) && slices.Equal(d.Env, envOutsideLane(c.Env))
		if onLane && d.Action != Refuse || !onLane && !untouched {
			t.Errorf("%s: %+v", line, d)
		}
		if d := (Policy{Worktree: p.Worktree, Strict: true}).Decide(callAt(root, line+" commit")); d.Action != Refuse {
			t.Errorf("%s under Strict: %+v", line, d)
		}
	}
}

func TestNewRepositoriesAreJudgedByTheirTarget(t *testing.T) {
	root, p := newLayout(t)
	for line, want := range map[string]Action{
		"@/lane init @/new/a":                                             Run,
		"@/lane init -b main ../b":                                        Run,
		"@/lane --bare init ../c":                                         Run,
		"@/lane GIT_DIR=@/d init":                                         Run,
		"@/lane -c a.b=c clone -b main . @/e":                             Run,
		"@/lane clone --depth 1 file://@/lane2 ../f --recurse-submodules": Run,
		"@/lane init src/tmp":                                             Run,
		"@/lane/src clone @/lane2":                                        Run,
		"@/lane config -f @/config a.b c":                                 Run,
		"@/lane GIT_CONFIG_GLOBAL=@/global config --global a.b c":         Run,
		"@ clone lane2 g":                                                 Run,
		"@/lane --no-replace-objects ls-remote file://@/lane2":            Run,
		"@/lane ls-remote --heads ../lane2":                               Run,

		"@/lane init":                                                Refuse,
		"@/lane init .git/new":                                       Refuse,
		"@/lane init --template @/bare":                              Refuse,
		"@/gitfile init":                                             Refuse,
		"@ init in/../..":                                            Refuse,
		"@ GIT_DIR=lane/.git init":                                   Refuse,
		"@ GIT_DIR=@/x init --bare lane/.git":                        Refuse,
		"@ init --sep lane/.git y":                                   Refuse,
		"@/lane clone @/lane2 .":                                     Refuse,
		"@ --work-tree=lane clone lane2 y":                           Refuse,
		"@/lane config -f .git/config a.b c":                         Refuse,
		"@/lane GIT_CONFIG_GLOBAL=.git/config config --global a.b c": Refuse,
		"@/lane ls-remote":                                           Refuse,
		"@/lane ls-remote origin":                                    Refuse,
		"@/lane ls-remote --upload-pack=id ../lane2":                 Refuse,
	} {
		c := callAt(root, line)
		if d := p.Decide(c); d.Action != want {
			t.Errorf("%s: %+v", line, d)
		} else if want == Run {
			if out, err := tryGit(c); err != nil {
				t.Errorf("%s: %v\n%s", line, err, out)
			}
		}
		if d := (Policy{Worktree: p.Worktree, Strict: true}).Decide(c); d.Action != Refuse {
			t.Errorf("%s under Strict: %+v", line, d)
		}
	}
	if got := git(t, p.Worktree, "status", "--porcelain"); got != "?? away/\n?? nested/\n?? out\n?? src/" {
		t.Errorf("the calls that ran left the lane with:\n%s", got)
	}
}

func TestSnapshotInAPrivateGitDirPassesThrough(t *testing.T) {
	root, p := newLayout(t)
	for _, args := range []string{"update-index --add a.txt", "write-tree"} {
		c := callAt(root, "@/lane GIT_DIR=@/lane2/.git GIT_WORK_TREE=@/lane -c core.hooksPath=/dev/null "+args)
		d := p.Decide(c)
		if d.Action != Run {
			t.Fatalf("%s: %+v", args, d)
		}
		if out, err := tryGit(Call{d.Args, c.Dir, d.Env}); err != nil {
			t.Fatalf("%s: %v\n%s", args, err, out)
		}
	}
}

func TestDiscoveryDoesNotWaitOnAFIFO(t *testing.T) {
	lane := newRepo(t, tempDir(t))
	must(t, os.Mkdir(lane+"/sub", 0o755))
	must(t, syscall.Mkfifo(lane+"/sub/.git", 0o600))
	must(t, syscall.Mkfifo(lane+"/sub/HEAD", 0o600))
	if d := (Policy{Worktree: lane}).Decide(Call{Args: []string{"commit"}, Dir: lane + "/sub"}); d.Action != Refuse {
		t.Errorf("%+v", d)
	}
}

func BenchmarkDecide(b *testing.B) {
	lane := newRepo(b, tempDir(b))
	write(b, lane+"/src/deep/file", "")
	c := callAt(lane, "@/src/deep -c core.fsmonitor= log --oneline -n 5")
	for b.Loop() {
		Policy{Worktree: lane}.Decide(c)
	}
}

func TestTestsCanUseRepositoriesOfTheirOwn(t *testing.T) {
	root := tempDir(t)
	sh := shimmedShell(t, newRepo(t, root+"/lane"))
	const commit = "git init -q $dir; cd $dir; git -c user.name=t commit -q --allow-empty -m x; git log --format=%ae"
	for script, want := range map[string]string{
		"dir=../a;":   "lane@localhost",
		"dir=tmp/in;": "lane@localhost",
		"export HOME=" + root + "; git config --global user.email own@example.test; dir=../b;": "own@example.test",
	} {
		if out, _ := sh("unset GIT_AUTHOR_EMAIL GIT_COMMITTER_EMAIL; " + script + commit); out != want {
			t.Errorf("%s: %s", script, out)
		}
	}
}

func TestTheAgentMayNotSetTheLanesGlobalConfig(t *testing.T) {
	lane := newRepo(t, tempDir(t))
	c := Call{Args: strings.Fields("config --global a.b c"), Dir: lane, Env: append(gitEnv(), "HOME=/home/lane")}
	for setup, want := range map[bool]Action{false: Refuse, true: Run} {
		if d := (Policy{Worktree: lane, Home: "/home/lane", Setup: setup}).Decide(c); d.Action != want {
			t.Errorf("setup %v: %+v", setup, d)
		}
	}
}
