package shim

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var permittedCalls = []string{
	"status", "diff", "log", "show", "rev-parse HEAD", "rev-list HEAD", "ls-files", "ls-tree HEAD", "cat-file -p HEAD",
	"blame a.txt", "describe --always", "grep needle", "show-ref", "for-each-ref", "merge-base HEAD HEAD",
	"diff-tree HEAD", "diff-index HEAD", "shortlog HEAD", "name-rev HEAD", "--version", "version",
	"--no-optional-locks status", "--no-pager log", "-C . status", "--literal-pathspecs ls-files -z",
	"branch", "branch -avv", "branch --list ma*", "branch ma* -l", "branch --show-current", "branch --contains HEAD",
	"branch --merged HEAD ma*", "branch --sort -committerdate", "branch --format=%(refname)", "branch --show",
	"worktree list --porcelain", "stash list",
	"log -- --output", "log --oneline -- --output", "log -S --output", "log --grep --output", "log -c", "log -p",
	"log --no-show-signature --no-ext-diff --no-textconv", "log --date=format:%G", "diff --output-indicator-new=>",
	"diff -Oa.txt", "diff -O a.txt", "diff --text", "rev-list --objects --filter=blob:none HEAD",
	"grep -e -O -e needle", "grep -ne -O -e needle", "grep -eO -e needle", "grep --text needle", "grep -o needle",
	"ls-files --o", "status --show-stash",
	"-c log.showsignature=false log -1 --format=%H:%ct",
	"-c safe.bareRepository=explicit -c core.hooksPath=/dev/null -c core.fsmonitor=false status --porcelain=v2",
	"-c CORE.FSMONITOR= -c hook.pre-commit.enabled=false status",
}

func TestPermittedCallsRunInGit(t *testing.T) {
	repo := newRepo(t, tempDir(t))
	for _, line := range permittedCalls {
		args := strings.Fields(line)
		d := Policy{Worktree: repo}.Decide(Call{args, repo, gitEnv()})
		if d.Action != Run || !slices.Equal(d.Args, args) {
			t.Errorf("git %s: %+v", line, d)
		} else if out, err := tryGit(Call{d.Args, repo, d.Env}); err != nil {
			t.Errorf("git %s: %v\n%s", line, err, out)
		}
	}
}

var refusedCalls = []struct {
	line, what string
	read       bool
}{
	{"commit -m x", "commit", false},
	{"-C . --no-pager push", "push", false},
	{"st", "st", false},
	{"STATUS", "STATUS", false},
	{"", "without a subcommand", true},
	{"--help", "help", true},
	{"remote -v", "remote", true},
	{"branch new", "branch", false},
	{"branch -v new", "branch", false},
	{"branch -aD main", "branch", false},
	{"branch --list --del main", "branch", false},
	{"branch --unset-upstream", "branch", false},
	{"stash", "stash", false},
	{"stash -m list", "stash", false},
	{"worktree add list", "worktree", false},

	{"-c x=y status", "-c", true},
	{"-c x=y commit", "-c", false},
	{"-c x=y --version", "-c", true},
	{"-ccore.fsmonitor= status", "-c", true},
	{"-c core.fsmonitor status", "-c", true},
	{"-c core.fsmonitor=true status", "-c", true},
	{"-c core.hooksPath=/dev/NULL status", "-c", true},
	{"-c hook.x.command=false status", "-c", true},
	{"-c core.fsmonitor= -c core.pager=less log", "-c", true},
	{"-c core.fsmonitor= commit", "commit", false},
	{"--config-env a.b=X status", "--config-env", true},
	{"--config-env=a.b=X status", "--config-env", true},
	{"--exec-path=/tmp status", "--exec-path", true},
	{"--exec-path", "--exec-path", true},
	{"--upload-pack=x fetch", "--upload-pack", false},
	{"--receive-pack x push", "--receive-pack", false},
	{"--namespace status commit", "--namespace", false},
	{"-p log", "-p", true},
	{"--paginate log", "--paginate", true},

	{"grep -O needle", "grep -O", false},
	{"grep -inOless needle", "grep -O", false},
	{"grep --op=less needle", "grep --open-files-in-pager", false},
	{"grep --textc needle", "grep --textconv", true},
	{"log --output=x", "log --output", false},
	{"diff --outp x", "diff --output", false},
	{"diff --ext-diff --output x", "diff --ext-diff", false},
	{"show --ext-diff", "show --ext-diff", true},
	{"blame --textconv a.txt", "blame --textconv", true},
	{"cat-file --filter HEAD:a.txt", "cat-file --filters", true},
	{"log --show-signature", "log --show-signature", true},
	{"log --format=%G?", "log --format", true},
	{"for-each-ref --format %(signature)", "for-each-ref --format", true},
	{"log --alternate-refs", "log --alternate-refs", true},
	{"status --help", "status --help", true},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusedCalls {
		if d := decide(Policy{}, c.line); d.Action != Refuse || d.Message != refusal(c.what) {
			t.Errorf("git %s: %+v, want a refusal of %s", c.line, d, c.what)
		}
		if read := ReadIntent(strings.Fields(c.line)); read != c.read {
			t.Errorf("git %s: ReadIntent = %v", c.line, read)
		}
	}
}

func TestInertPairsAreOffUnderStrict(t *testing.T) {
	for _, pair := range append(strings.Fields(harmlessSettings), defaultAlternateRefs, "hook.pre-push.enabled=false") {
		call := Call{Args: []string{"-c", pair, "status"}}
		if d := (Policy{}).Decide(call); d.Action != Run {
			t.Errorf("%s: %+v", pair, d)
		}
		if d := (Policy{Strict: true}).Decide(call); d.Message != refusal("-c") {
			t.Errorf("%s under Strict: %+v", pair, d)
		}
		call.Args[1] += "; id"
		if d := (Policy{}).Decide(call); d.Action != Refuse {
			t.Errorf("%s: %+v", call.Args[1], d)
		}
	}
}

func TestSetupSkipsOnlyTheHooksPath(t *testing.T) {
	for line, want := range map[string]Action{
		"config core.hooksPath .husky/_":        Skip,
		"config --local core.hookspath hooks":   Skip,
		"config --unset core.hooksPath":         Skip,
		"config set core.hooksPath hooks":       Skip,
		"config unset --local core.hooksPath":   Skip,
		"config core.hooksPath":                 Refuse,
		"config --get core.hooksPath hooks":     Refuse,
		"config --global core.hooksPath hooks":  Refuse,
		"config user.name core.hooksPath":       Refuse,
		"config set":                            Refuse,
		"-c a.b=c config core.hooksPath .hooks": Refuse,
		"commit core.hooksPath x":               Refuse,
	} {
		for _, strict := range []bool{false, true} {
			if d := decide(Policy{Setup: true, Strict: strict}, line); d.Action != want {
				t.Errorf("git %s (strict %v): %+v, want action %d", line, strict, d, want)
			}
		}
		if d := decide(Policy{}, line); d.Action != Refuse {
			t.Errorf("git %s outside setup: %+v", line, d)
		}
	}
}

func TestReadIntent(t *testing.T) {
	const reads = `remote; remote get-url origin; remote show origin; config --get a.b; config --list; config user.name;
		config --includes -z --show-scope --list; config --null --get-regexp ^remote; config --get --path core.excludesFile;
		config -f x a.b; config --type bool a.b; config get a.b; config list; config extensions.objectformat;
		tag; tag -l; tag -l v*; tag -n5; tag --points-at HEAD; tag --sort -v:refname; tag --contains HEAD v*;
		reflog; reflog show main; reflog -5; ls-remote; ls-remote origin; symbolic-ref HEAD; symbolic-ref -q --short HEAD;
		check-ignore x; check-attr -a x; submodule; submodule status --recursive; lfs ls-files; lfs track; help commit;
		commit --help; commit -h; stash show -p; clean -n; clean -fdn; clean --dry-run; add -n .; commit --dry-run;
		apply --check p; apply --stat p; notes; notes show; hash-object x; archive HEAD; fsck; diff-files -q;
		format-patch --stdout -1; update-index -q --refresh; count-objects -v; var GIT_EDITOR; bisect log`
	const mutations = `remote add o u; remote -v remove o; config a.b c; config a.b --get; config --global a.b c;
		config --unset a.b; config --uns a.b; config -e; config edit; config set a.b c; config unset a.b;
		tag v1; tag -d v1; tag -a -m -l v1; tag --sort -l v1; reflog expire --all; reflog delete x; reflog --output=x;
		symbolic-ref HEAD refs/heads/x; symbolic-ref -d HEAD; submodule update; submodule foreach id; lfs pull;
		lfs track *.bin; stash pop; stash show --output=x; clean -fd; clean -f -e -n; clean -n --no-dry-run; add .;
		add -- -n; commit -n; commit -m --dry-run; commit -m --help; apply p; apply --check --apply p; notes add;
		notes --ref show add; hash-object -w x; archive -o x HEAD; fsck --lost-found; format-patch -1;
		update-index --refresh --add x; ls-remote --upload-pack=id .; fetch; pull; init; clone u; checkout .; restore .;
		reset; gc; write-tree; bisect start; frobnicate; frobnicate --dry-run`
	for want, lines := range map[bool]string{true: reads, false: mutations} {
		for line := range strings.SplitSeq(lines, ";") {
			if args := strings.Fields(line); ReadIntent(args) != want || decide(Policy{}, line).Action != Refuse {
				t.Errorf("git %q: want a refusal with ReadIntent %v", args, want)
			}
		}
	}
}

func TestBackground(t *testing.T) {
	for line, want := range map[string]bool{
		"-c core.hooksPath=/dev/null -c core.fsmonitor= write-tree":                  true,
		"-c core.hooksPath=/dev/null commit-tree TREE -m snapshot":                   true,
		"-c core.hookspath=/dev/null --literal-pathspecs update-index --add --stdin": true,
		"-c core.hooksPath=/dev/null commit -m snapshot":                             false,
		"-c core.hooksPath=/dev/null update-ref HEAD x":                              false,
		"-c core.hooksPath=hooks write-tree":                                         false,
		"write-tree -c core.hooksPath=/dev/null":                                     false,
	} {
		if got := IsAgentSnapshot(strings.Fields(line)); got != want {
			t.Errorf("git %s: Background = %v", line, got)
		}
	}
}

// FuzzDecide takes arguments with NUL between them.
func FuzzDecide(f *testing.F) {
	lines := slices.Clone(permittedCalls)
	for _, c := range refusedCalls {
		lines = append(lines, c.line)
	}
	for _, line := range append(lines, "a\nb\x1b[2J\u202e\xff", strings.Repeat("x", 500), "config core.hooksPath x") {
		f.Add(strings.ReplaceAll(line, " ", "\x00"))
	}
	f.Fuzz(func(t *testing.T, joined string) {
		args := strings.Split(joined, "\x00")
		judge := func(p Policy, before ...string) Decision { return p.Decide(Call{Args: slices.Concat(before, args)}) }
		d := judge(Policy{})
		switch d.Action {
		case Run:
			if !slices.Equal(d.Args, args) || !ReadIntent(args) || IsAgentSnapshot(args) {
				t.Fatalf("runs as %q with ReadIntent %v", d.Args, ReadIntent(args))
			}
		case Refuse:
			unprintable := strings.ContainsFunc(d.Message, func(r rune) bool { return !unicode.IsPrint(r) })
			if unprintable || !utf8.ValidString(d.Message) || len(d.Message) > 400 || !strings.HasPrefix(d.Message, "REFUSED: git ") {
				t.Fatalf("message %q", d.Message)
			}
			if judge(Policy{Strict: true}).Action != Refuse || judge(Policy{Setup: true}).Action == Run {
				t.Fatal("Strict or Setup lets a refused call run")
			}
		case Skip:
			t.Fatal("skipped outside setup")
		}
		if got := judge(Policy{}, "--no-pager", "-c", "core.fsmonitor="); got.Action != d.Action || got.Message != d.Message {
			t.Fatalf("harmless options turn %+v into %+v", d, got)
		}
		if got := judge(Policy{Setup: true}, "-c", "core.pager=less"); got.Message != refusal("-c") {
			t.Fatalf("after -c: %+v", got)
		}
	})
}
