package host

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/laneward/laneward/test/prereq"
)

func newRestrictedDir(t *testing.T, uids []uint32) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "lanes")
	if err := restrictDir(dir, uids); errors.Is(err, errors.ErrUnsupported) {
		prereq.Missing(t, "the temporary directory's file system has no access lists")
	} else if err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAnAlteredAccessListIsNoticedAndRestored(t *testing.T) {
	uids := []uint32{60_002, 60_001} // a rootless container has no higher ids
	dir := newRestrictedDir(t, uids)
	if !isRestricted(dir, uids) || isRestricted(dir, uids[:1]) {
		t.Fatal("the list does not read back as it was written")
	}
	if err := os.Chmod(dir, 0o755); err != nil || isRestricted(dir, uids) {
		t.Fatalf("an open directory passes (%v)", err)
	}
	if err := restrictDir(dir, uids); err != nil || !isRestricted(dir, uids) {
		t.Fatalf("it was not closed again (%v)", err)
	}
}

// The name must begin with TestRoot, which is how .ci/run picks the tests to run as root.
func TestRootsLanesAdmitTheEntrantsAlone(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users")
	}
	uids := []uint32{400_000, 60_001}
	dir := newRestrictedDir(t, uids)
	opened, err := os.Open(dir) // reached by descriptor, since its parents are private
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	may := func(uid uint32, access string) bool {
		cmd := exec.Command("test", access, "/proc/self/fd/3")
		cmd.Dir, cmd.ExtraFiles = "/", []*os.File{opened}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uid, Gid: uid}}
		return cmd.Run() == nil
	}
	for _, uid := range uids {
		if !may(uid, "-x") || may(uid, "-r") || may(uid, "-w") {
			t.Errorf("uid %d should pass through, and do no more", uid)
		}
	}
	if may(60_002, "-x") {
		t.Error("a stranger passes through")
	}
}
