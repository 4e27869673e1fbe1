package guest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// loginFiles are the files in which an image sets up a login shell, and often replaces its PATH.
// Some distributions keep them under /usr, and zsh has two usual places.
var loginFiles = []string{
	"/etc/profile", "/usr/etc/profile", "/usr/share/defaults/etc/profile",
	"/etc/zprofile", "/etc/zsh/zprofile", "/usr/etc/zprofile", "/etc/zlogin", "/etc/zsh/zlogin",
}

// loginWrapper takes the place of a login file. It is for sh and zsh alike. Its
// arguments are the image's own file, the name of a variable, and the guest.
const loginWrapper = `# Laneward runs the image's own file, and then restores the lane's PATH.
%[2]s=${PATH-}
if [ -r '%[1]s' ]; then
	. '%[1]s'
fi
PATH=$('%[3]s' login-path "${%[2]s-}" "${PATH-}") || PATH=${%[2]s-}
export PATH
unset %[2]s
`

// wrapLoginFiles makes each of files that exists keep the PATH that its shell started with.
// A script in /etc/profile.d could not do that: it runs after the PATH is lost, if at all.
func wrapLoginFiles(files []string, guest string) error {
	for i, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			continue // no shell can read it either
		}
		// It stays in its directory, since it may be a relative link.
		saved := filepath.Join(filepath.Dir(file), "."+filepath.Base(file)+"-behind-laneward")
		if bytes.Contains(text, []byte(saved)) {
			continue // the image was built on a lane image
		}
		if err := os.Rename(file, saved); err != nil {
			return err
		}
		variable := fmt.Sprintf("laneward_path_%d", i) // one file may run another
		if err := os.WriteFile(file, fmt.Appendf(nil, loginWrapper, saved, variable, guest), 0o644); err != nil {
			return err
		}
	}
	return nil
}

// printLoginPath prints loginPath for this container.
func printLoginPath(before, after string) {
	ofLane, _ := os.ReadFile(filepath.Join(layout.Etc, layout.LanePath)) // there is none in an image build
	fmt.Println(loginPath(string(ofLane), before, after))
}

// loginPath returns the PATH for a login shell, given what it was before and after a login file ran.
//
// What was there before keeps its order. A directory that the file put ahead of the system's,
// as conda does, goes just ahead of those: so it loses to the git shim and to mounted toolchains.
// Other new directories go last. A shell that was started without the lane's PATH gets that too.
func loginPath(ofLane, before, after string) string {
	dirs := filepath.SplitList(before)
	if !slices.Contains(dirs, layout.Bin) {
		dirs = addDirs(filepath.SplitList(ofLane), dirs, 0)
	}
	shim := max(0, slices.Index(dirs, layout.Bin))
	return strings.Join(addDirs(dirs, filepath.SplitList(after), shim), ":")
}

// addDirs adds to dirs those of others that it lacks. The ones that precede the system's directories
// in others go before the first such directory of dirs[from:], and the rest go last.
func addDirs(dirs, others []string, from int) []string {
	at := from + firstSystemDir(dirs[from:])
	leading := firstSystemDir(others)
	for i, dir := range others {
		switch {
		case !filepath.IsAbs(dir) || slices.Contains(dirs, dir):
		case i < leading:
			dirs = slices.Insert(dirs, at, dir)
			at++
		default:
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// firstSystemDir returns the index of the first of usualBins in dirs, or len(dirs).
func firstSystemDir(dirs []string) int {
	i := slices.IndexFunc(dirs, func(dir string) bool { return slices.Contains(usualBins, dir) })
	if i < 0 {
		return len(dirs)
	}
	return i
}
