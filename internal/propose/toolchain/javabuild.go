package toolchain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/version"
)

// JavaWithMaven and JavaWithGradle are a JDK with a build tool, for a project that has no wrapper.
var (
	JavaWithMaven = Kind{
		Name: "Java", Image: "maven", DefaultTag: "3", Packages: []string{"default-jdk-headless", "maven"}, ToolPackages: []string{"maven"},
		program: "java", inspect: Host.javaWithMaven, installs: jdkInstalls,
	}
	// Debian's Gradle is too old for most builds, so there are no Packages.
	JavaWithGradle = Kind{
		Name: "Java with Gradle", Image: "gradle", DefaultTag: "jdk",
		program: "java", inspect: Host.javaWithGradle, installs: jdkInstalls,
	}
)

// maven and gradle are the build tools alone.
var (
	maven  = Kind{Name: "Maven", program: "mvn", inspect: Host.maven, installs: buildToolInstalls("maven", "mvn")}
	gradle = Kind{Name: "Gradle", program: "gradle", inspect: Host.gradle, installs: buildToolInstalls("gradle", "gradle")}
)

func buildToolInstalls(name, program string) (patterns []string) {
	for _, dir := range []string{
		".sdkman/candidates/NAME/*", ".asdf/installs/NAME/*", ".local/share/mise/installs/NAME/*", ".local/share/mise/installs/NAME/*/*",
		"/home/linuxbrew/.linuxbrew/opt/NAME/libexec",
	} {
		patterns = append(patterns, strings.Replace(dir, "NAME", name, 1)+"/bin/"+program)
	}
	return patterns
}

// javaWithMaven finds a JDK, and adds the host's Maven, or else the distribution's.
func (h Host) javaWithMaven(ctx context.Context, program string) (Toolchain, error) {
	t, err := h.java(ctx, program)
	if err != nil {
		return t, err
	}
	if tool, err := h.Find(ctx, &maven); err == nil {
		t.Mounts = append(t.Mounts, tool.Mounts...)
	} else {
		t.Packages = []string{"maven"}
	}
	return t, nil
}

// javaWithGradle finds a JDK, and adds the host's Gradle.
func (h Host) javaWithGradle(ctx context.Context, program string) (Toolchain, error) {
	t, err := h.java(ctx, program)
	if err != nil {
		return t, err
	}
	tool, err := h.Find(ctx, &gradle)
	if err != nil {
		return t, errors.New("the project has no Gradle wrapper, and this host has no Gradle with a directory of its own")
	}
	t.Mounts = append(t.Mounts, tool.Mounts...)
	return t, nil
}

// maven mounts the host's Maven without conf/settings.xml, which may hold passwords.
func (h Host) maven(ctx context.Context, program string) (Toolchain, error) {
	return h.buildTool(ctx, program, "maven", "lib/maven-core-*.jar", "bin", "boot", "lib", "conf/logging")
}

// gradle mounts the host's Gradle without its init.d and gradle.properties, which may hold passwords.
func (h Host) gradle(ctx context.Context, program string) (Toolchain, error) {
	return h.buildTool(ctx, program, "gradle", "lib/gradle-launcher-*.jar", "bin", "lib")
}

// buildTool mounts the given parts of the installation that program belongs to. The name
// of the file that matches versionedJar gives the version, which saves starting a JVM.
func (h Host) buildTool(ctx context.Context, program, name, versionedJar string, parts ...string) (Toolchain, error) {
	answer, err := h.queryLines(ctx, 1, "sh", "-c", `readlink -f "$(command -v "$0")"`, program)
	if err != nil {
		return Toolchain{}, fmt.Errorf("this host has no %s", filepath.Base(program))
	}
	home := filepath.Join(answer[0], "../..")
	jars, _ := filepath.Glob(filepath.Join(home, versionedJar))
	// A distribution's jars are links to its shared ones.
	i := slices.IndexFunc(jars, func(jar string) bool { return contains(home, "lib/"+filepath.Base(jar)) })
	if i < 0 || checkDedicated(home) != nil {
		return Toolchain{}, notDedicatedError(home)
	}
	var pairs []string
	for _, part := range parts {
		pairs = append(pairs, filepath.Join(home, part), filepath.Join(name, part))
	}
	return h.addMounts(Toolchain{Version: version.Truncate(filepath.Base(jars[i]), 3)}, pairs...)
}
