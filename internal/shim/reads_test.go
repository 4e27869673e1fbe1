package shim

import (
	"strings"
	"testing"
)

// readsBeyondStrict has each of git's reads, and the reading form of each subcommand that also writes.
const readsBeyondStrict = `check-ignore -q x.log; check-ignore -q a.txt; check-attr -a a.txt; check-mailmap '<a@b>';
	check-ref-format --branch x; symbolic-ref --short HEAD; symbolic-ref -q HEAD; tag; tag -l 'v*'; tag -n5;
	tag --points-at HEAD; tag --sort -v:refname; tag --contains HEAD; tag -v v1; verify-tag v1; verify-commit HEAD;
	config --get core.bare; config --list; config user.name; config --get remote.origin.url; config --type bool core.bare;
	config --includes -z --show-scope --list; config -f .git/config core.bare; config --global core.hooksPath; var GIT_PAGER;
	; help; --help; help -g; commit -h; stash push -h; worktree add -h; --exec-path; --html-path; --list-cmds=builtins;
	reflog; reflog show main; reflog exists HEAD; annotate a.txt; cherry main; show-branch; range-diff main~..main main~..main;
	diff-files -p; whatchanged -1; format-patch --stdout -1; fast-export HEAD; archive HEAD; bundle create - HEAD >/dev/null;
	hash-object a.txt; stripspace; column; patch-id; interpret-trailers a.txt; fmt-merge-msg; count-objects; fsck;
	commit-graph verify; multi-pack-index verify; merge-tree main~ main main; notes; notes list; notes prune -n; replace -l;
	rerere status; bisect log; sparse-checkout list; stash show; submodule; submodule status --recursive; submodule summary;
	clean -n; add -n .; add --dry-run new; commit --dry-run; rm -n --cached a.txt; prune -n; worktree prune -n; read-tree -n HEAD;
	apply --check --cached ../patch; write-tree; update-index -q --refresh; rebase --show-current-patch; upload-pack --advertise-refs .`

const typos = "stauts; ci -m x; STATUS; stash lsit; worktree lst; remote shwo; notes shwo; submodule stauts; branch --lsit 'ma*'; tag --lsit"

func TestReadsAndTyposAnswerAsGitDoes(t *testing.T) {
	root := tempDir(t)
	lane := newRepo(t, root+"/lane")
	write(t, lane+"/.gitignore", "*.log\n")
	git(t, lane, "add", ".")
	git(t, lane, "commit", "-qm", "second")
	git(t, lane, "tag", "-am", "first release", "v1")
	write(t, lane+"/a.txt", "changed\n")
	write(t, lane+"/new", "")
	write(t, root+"/patch", git(t, lane, "diff")+"\n")
	sh := shimmedShell(t, lane)
	for _, line := range append(lines(readsBeyondStrict), lines(typos)...) {
		got, gotCode := sh("git " + line)
		want, wantCode := shell(lane, sanitizeEnv(gitEnv()), "git "+line)
		if got != want || gotCode != wantCode {
			t.Errorf("git %s: exit %d\n%s\nwant exit %d\n%s", line, gotCode, got, wantCode, want)
		}
		if !ReadIntent(strings.Fields(line)) {
			t.Errorf("git %s would fail a lane that refuses it", line)
		}
	}
}

func TestNoCommandOfGitIsTakenForATypo(t *testing.T) {
	for name := range strings.FieldsSeq(git(t, "", "--list-cmds=builtins")) {
		if (command{name: name}).isTypo() {
			t.Errorf("%s is missing from gitCommands", name)
		}
	}
}

func TestATouchedFileIsNoChange(t *testing.T) {
	sh := shimmedShell(t, newRepo(t, tempDir(t)))
	const isClean = "git update-index -q --refresh; git diff-files --quiet; git diff-index --quiet HEAD"
	if out, code := sh("touch -d 2001-01-01 a.txt; " + isClean); code != 0 {
		t.Errorf("after touch: exit %d\n%s", code, out)
	}
	if out, code := sh("echo more >>a.txt; git diff-index --quiet HEAD"); code != 1 {
		t.Errorf("after an edit: exit %d\n%s", code, out)
	}
}
