package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Java is a JDK, which is enough for a project whose wrapper downloads its build tool.
// Its image is Maven's, because the images that hold only a JDK lack git.
var Java = Kind{
	Name: "Java", Image: "maven", DefaultTag: "3", Packages: []string{"default-jdk-headless"},
	program: "java", inspect: Host.java, installs: jdkInstalls,
}

var jdkInstalls = []string{
	"/usr/lib/jvm/*/bin/java", ".sdkman/candidates/java/*/bin/java", ".jdks/*/bin/java", ".gradle/jdks/*/bin/java",
	".asdf/installs/java/*/bin/java", ".local/share/mise/installs/java/*/bin/java", ".jenv/versions/*/bin/java",
}

// showJavaSettings is a script that makes the java in $0 print its properties. For the one
// on the PATH it prefers JAVA_HOME, as Maven and Gradle do.
const showJavaSettings = `java=$0; if [ "$java" = java ] && [ -n "$JAVA_HOME" ]; then java=$JAVA_HOME/bin/java; fi
exec "$java" -XshowSettings:properties -version 2>&1`

var (
	javaHome = lazyregexp.New(`(?m)^\s*java\.home = (.+)$`)
	// Java 8 calls itself 1.8.
	javaVersion = lazyregexp.New(`(?m)^\s*java\.version = (?:1\.)?(.+)$`)
)

// java finds a JDK of the host, and mounts its home.
func (h Host) java(ctx context.Context, program string) (Toolchain, error) {
	out, err := h.Run(ctx, "sh", "-c", showJavaSettings, program)
	foundHome, foundVersion := javaHome.FindStringSubmatch(out), javaVersion.FindStringSubmatch(out)
	if err != nil || foundHome == nil || foundVersion == nil {
		return Toolchain{}, fmt.Errorf("this host has no working %s", filepath.Base(program))
	}
	t := Toolchain{Version: version.Truncate(foundVersion[1], 3)}
	home := strings.TrimSuffix(foundHome[1], "/jre") // Java 8 runs from a directory inside its JDK
	if err := checkDedicated(home); err != nil {
		return t, err
	}
	if !contains(home, "bin/javac") {
		return t, fmt.Errorf("this host's, in %s, has no javac", home)
	}
	ownLibraries, _ := filepath.Glob(filepath.Join(home, "lib/*/jli")) // Java 8's
	if _, err := checkLibraries(filepath.Join(home, "bin/java"), append(ownLibraries, filepath.Join(home, "lib"))...); err != nil {
		return t, err
	}
	settings, err := javaSettingsDir(foundHome[1])
	if err != nil {
		return t, err
	}
	t, err = h.addMounts(t, home, "java")
	if err != nil || settings == "" {
		return t, err
	}
	t.Mounts = append(t.Mounts, settings)
	_, err = mounts.Resolve(settings, h.Protected)
	return t, err
}

// debianJavaSettings matches the directory to which a JDK of Debian or Ubuntu links for its settings.
var debianJavaSettings = lazyregexp.New(`^/etc/java-\d+-openjdk`)

// javaSettingsDir returns the directory outside home that the JVM needs in its own place, or "".
// It returns an error if the JVM's files lie anywhere else, as Fedora's do.
func javaSettingsDir(home string) (dir string, err error) {
	for _, name := range []string{"conf/security/java.security", "lib/security/java.security", "lib/tzdb.dat"} {
		file, err := filepath.EvalSymlinks(filepath.Join(home, name))
		if err != nil || contains(home, name) {
			continue
		}
		dir = debianJavaSettings.FindString(file)
		if dir == "" {
			return "", fmt.Errorf("this host's, in %s, needs %s", home, file)
		}
	}
	return dir, nil
}
