package toolchain

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/propose/source/sourcetest"
)

func TestPythonOfAVersionManagerIsMountedWithItsHeaders(t *testing.T) {
	program, err := os.ReadFile("/bin/true") // any native program will do
	if err != nil {
		t.Fatal(err)
	}
	host := Host{Home: t.TempDir(), Run: func(_ context.Context, argv ...string) (string, error) {
		if argv[0] == "python3" {
			return "3.11.2\n/usr\n", nil
		}
		prefix := filepath.Join(argv[0], "../..")
		return filepath.Base(prefix) + "\n" + prefix + "\n", nil
	}}
	versions := filepath.Join(host.Home, ".pyenv/versions")
	for _, release := range []string{"3.10.13", "3.12.1"} {
		sourcetest.Write(t, filepath.Join(versions, release), "bin/python3", string(program), "lib/os.py", "", "include/Python.h", "", "pip.conf", "")
	}

	found, err := host.Find(t.Context(), &Python, "3.10")
	var want []string
	for _, dir := range []string{"bin", "lib", "include"} {
		want = append(want, versions+"/3.10.13/"+dir+":/opt/toolchains/python/"+dir)
	}
	if err != nil || !slices.Equal(found.Mounts, want) {
		t.Errorf("got %q, %v; want %q", found.Mounts, err, want)
	}
}
