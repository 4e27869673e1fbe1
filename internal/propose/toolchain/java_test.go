package toolchain

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/source/sourcetest"
	"github.com/laneward/laneward/test/prereq"
)

func TestMavenIsMountedWithoutItsSettings(t *testing.T) {
	if _, err := exec.LookPath("javac"); err != nil {
		prereq.Missing(t, "there is no JDK")
	}
	// The host's own Maven is hidden.
	run := func(ctx context.Context, argv ...string) (string, error) {
		if last := argv[len(argv)-1]; last == "mvn" || last == "gradle" || strings.HasPrefix(last, "/home/linuxbrew") {
			return "", exec.ErrNotFound
		}
		return runOnHost(ctx, argv...)
	}
	host := Host{Run: run, Home: t.TempDir()}
	found, err := host.Find(t.Context(), &JavaWithMaven)
	if err != nil || !slices.Equal(found.Packages, []string{"maven"}) {
		t.Fatalf("with no Maven, got %+v, %v", found, err)
	}
	if _, err := host.Find(t.Context(), &JavaWithGradle); err == nil || !strings.Contains(err.Error(), "no Gradle") {
		t.Errorf("with no Gradle, got %v", err)
	}

	home := filepath.Join(host.Home, ".sdkman/candidates/maven/3.9.9")
	sourcetest.Write(t, home, "bin/mvn", "", "boot/a.jar", "", "lib/maven-core-3.9.9.jar", "", "conf/logging/a", "", "conf/settings.xml", "password")
	if err := os.Chmod(filepath.Join(home, "bin/mvn"), 0o700); err != nil {
		t.Fatal(err)
	}
	found, err = host.Find(t.Context(), &JavaWithMaven)
	if err != nil || found.Packages != nil || !slices.Contains(found.Mounts, home+"/bin:/opt/toolchains/maven/bin") {
		t.Fatalf("with a Maven, got %+v, %v", found, err)
	}
	for _, entry := range found.Mounts {
		if source, _, _ := strings.Cut(entry, ":"); source == home || source == home+"/conf" {
			t.Errorf("%s gives a lane the settings", entry)
		}
	}
}

func TestAJDKThatIsSpreadOverTheHostIsRefused(t *testing.T) {
	dir := t.TempDir()
	sourcetest.Write(t, dir, "jdk/lib/modules", "", "share/tzdb.dat", "")
	if _, err := javaSettingsDir(dir + "/jdk"); err != nil {
		t.Errorf("a JDK without links: %v", err)
	}
	if err := os.Symlink(dir+"/share/tzdb.dat", dir+"/jdk/lib/tzdb.dat"); err != nil {
		t.Fatal(err)
	}
	if _, err := javaSettingsDir(dir + "/jdk"); err == nil || !strings.Contains(err.Error(), "share/tzdb.dat") {
		t.Errorf("got %v", err)
	}
}
