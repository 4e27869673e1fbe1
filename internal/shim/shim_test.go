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
	"-c color.ui=always -c core.quotePath=off -c safe.directory=* -c diff.noprefix diff",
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
	{"-c alias.ci=commit ci", "-c", false},
	{"--exec-path=/tmp foo", "--exec-path", false},
	{"submodule--helper update", "submodule--helper", false},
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
	{"--exec-path= status", "--exec-path", true},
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
	{"reflog --output=x", "reflog --output", false},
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
	for _, pair := range append(strings.Fields(harmlessSettings), defaultAlternateRefs, "hook.pre-push.enabled=false", "filter.lfs.clean=", "filter.lfs.required=false") {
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

func TestSettingsOfInstallersAreSkipped(t *testing.T) {
	// The actions are those under Strict in setup, and without Strict.
	for line, want := range map[string][2]Action{
		"config core.hooksPath .husky/_":         {Skip, Skip},
		"config --local core.hookspath hooks":    {Skip, Skip},
		"config --unset core.hooksPath":          {Skip, Skip},
		"config set core.hooksPath hooks":        {Skip, Skip},
		"config unset --local core.hooksPath":    {Skip, Skip},
		"config --global --add safe.directory *": {Refuse, Skip},
		"config blame.ignoreRevsFile .revs":      {Refuse, Skip},
		"config merge.ours.driver true":          {Refuse, Skip},
		"lfs install --local":                    {Refuse, Skip},
		"config core.hooksPath":                  {Refuse, Run},
		"config --get core.hooksPath hooks":      {Refuse, Run},
		"config user.name core.hooksPath":        {Refuse, Refuse},
		"config core.fsmonitor x":                {Refuse, Refuse},
		"-c a.b=c config core.hooksPath .hooks":  {Refuse, Refuse},
		"commit core.hooksPath x":                {Refuse, Refuse},
	} {
		for p, want := range map[Policy]Action{{Strict: true}: Refuse, {Strict: true, Setup: true}: want[0], {}: want[1], {Setup: true}: want[1]} {
			if d := decide(p, line); d.Action != want {
				t.Errorf("git %s under %+v: %+v, want action %d", line, p, d, want)
			}
		}
	}
}

const mutations = `remote add o u; remote -v remove o; config a.b c; config a.b --get; config --global a.b c;
	config --unset a.b; config --uns a.b; config -e; config edit; config set a.b c; config unset a.b;
	tag v1; tag -d v1; tag -a -m -l v1; tag --sort -l v1; tag --no-sign v1; tag -m --lsit v1; branch --no-track new;
	reflog expire --all; reflog delete x; reflog --output=x; symbolic-ref HEAD refs/heads/x; symbolic-ref -d HEAD;
	submodule add u; submodule deinit --all; submodule update --remote; lfs pull; lfs track *.bin;
	stash; stash -u; stash pop; stash create -h; stash show --output=x; clean -fd; clean -f -e -n; clean -n --no-dry-run;
	add .; add -N x; add -- -n; stage .; commit -n; commit -m --dry-run; commit -m --help; notes add; notes --ref show add;
	commit --author --dry-run; commit -t --dry-run; commit -aC --dry-run; add --pathspec-from-file -n;
	notes add -m -n; worktree add -n x; hash-object -w x; archive -o x HEAD; fsck --lost-found; format-patch -1;
	fast-export --export-marks=x HEAD; bundle create x HEAD; update-index --refresh --add x; read-tree HEAD;
	ls-remote --upload-pack=id .; fetch; pull; push; init; clone u; reset; reset --hard; reset -- a.txt; gc; bisect start;
	rm --cached a.txt; rm --cach a.txt; restore --staged a.txt; restore -S .; apply --cached p; switch main; switch -c new;
	checkout; checkout -f; checkout -; checkout main; checkout main --; checkout -b new main; checkout -B new -- a.txt;
	checkout --detach; checkout --orphan new; checkout --pathspec-from-file=empty main; merge x; rebase x; cherry-pick x`

func TestMutationsAreRefusedAndFailTheLane(t *testing.T) {
	for _, line := range lines(mutations) {
		if args := strings.Fields(line); ReadIntent(args) || decide(Policy{}, line).Action != Refuse {
			t.Errorf("git %q: want a refusal that is not of a read", args)
		}
	}
}

func TestReadsOfRemotesAreRefusedAndFailNothing(t *testing.T) {
	for _, line := range lines("remote; remote -v; remote get-url origin; remote show origin; ls-remote; ls-remote origin; push -n; fetch --dry-run") {
		if args := strings.Fields(line); !ReadIntent(args) || decide(Policy{}, line).Action != Refuse {
			t.Errorf("git %q: want a refusal of a read", args)
		}
	}
}

func TestStrictIsAnExactList(t *testing.T) {
	const (
		subcommands = "blame branch cat-file describe diff diff-index diff-tree for-each-ref grep log ls-files ls-tree " +
			"merge-base name-rev rev-list rev-parse shortlog show show-ref status version"
		withVerbs = "stash list,worktree list"
		globals   = "--bare --git-dir --glob-pathspecs --icase-pathspecs --literal-pathspecs --no-advice --no-lazy-fetch " +
			"--no-literal-pathspecs --no-optional-locks --no-pager --no-replace-objects --noglob-pathspecs --work-tree -C -P"
	)
	strict := Policy{Strict: true}
	var names, verbs []string
	for name := range strings.FieldsSeq(gitCommands + " stauts") {
		if decide(strict, name).Action != Refuse {
			names = append(names, name)
		}
		for verb := range strings.FieldsSeq(verbsOf(name)) {
			if decide(strict, name+" "+verb).Action != Refuse {
				verbs = append(verbs, name+" "+verb)
			}
		}
	}
	if strings.Join(names, " ") != subcommands || strings.Join(verbs, ",") != withVerbs {
		t.Errorf("Strict lets through %q and %q", names, verbs)
	}
	for option := range strings.FieldsSeq(globals + " -c -p --exec-path --html-path --man-path --info-path --list-cmds --attr-source --namespace") {
		if strict.permitsGlobal(parse([]string{option}).globals[0]) != inList(option, globals) {
			t.Errorf("Strict has changed its mind on %s", option)
		}
	}
	fileChanges := "mv a b; rm a; restore a; checkout -- a; apply p; submodule update --init; submodule foreach true; status --help"
	for _, line := range slices.Concat(lines(readsBeyondStrict), lines(typos), lines(fileChanges), lines(mutations)) {
		if d := decide(strict, line); d.Action != Refuse {
			t.Errorf("git %s under Strict: %+v", line, d)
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
		"-c safe.bareRepository=explicit config --null --get core.fsmonitor":         true,
		"-c core.hooksPath=/dev/null remote get-url origin":                          true,
		"-c core.hooksPath=/dev/null remote add a b":                                 false,
		"-c core.hooksPath=/dev/null ls-remote origin":                               false,
		"-c core.hooksPath=/dev/null push -n":                                        false,
		"-c core.hooksPath=/dev/null diff --ext-diff":                                false,
		"-c core.hooksPath=/dev/null -c core.pager=less log":                         false,
		"remote get-url origin":                                                      true,
		"--no-optional-locks -c core.fsmonitor=false symbolic-ref HEAD":              true,
		"-c core.fsmonitor=false commit-tree TREE":                                   false,
		"config --list":                          false,
		"write-tree -c core.hooksPath=/dev/null": false,
	} {
		if got := IsBackground(strings.Fields(line)); got != want {
			t.Errorf("git %s: Background = %v", line, got)
		}
	}
}

// FuzzDecide takes arguments with NUL between them.
func FuzzDecide(f *testing.F) {
	seeds := slices.Clone(permittedCalls)
	for _, c := range refusedCalls {
		seeds = append(seeds, c.line)
	}
	for _, line := range append(seeds, "a\nb\x1b[2J\u202e\xff", strings.Repeat("x", 500), "config core.hooksPath x") {
		f.Add(strings.ReplaceAll(line, " ", "\x00"))
	}
	f.Fuzz(func(t *testing.T, joined string) {
		args := strings.Split(joined, "\x00")
		judge := func(p Policy, before ...string) Decision { return p.Decide(Call{Args: slices.Concat(before, args)}) }
		d := judge(Policy{})
		switch d.Action {
		case Run:
			if parse(args).name != "submodule" && (!slices.Equal(d.Args, args) || !ReadIntent(args) && d.scratch == nil) {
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
		}
		if strict := judge(Policy{Strict: true}); strict.Action != Refuse && (!parse(args).isStrictRead() || strict.scratch != nil) {
			t.Fatalf("under Strict: %+v", strict)
		}
		if got := judge(Policy{}, "--no-pager", "-c", "core.fsmonitor="); got.Action != d.Action || got.Message != d.Message {
			t.Fatalf("harmless options turn %+v into %+v", d, got)
		}
		if got := judge(Policy{Setup: true}, "-c", "core.pager=less"); got.Message != refusal("-c") {
			t.Fatalf("after -c: %+v", got)
		}
	})
}
