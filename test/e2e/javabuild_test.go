package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/test/prereq"
)

// withJavaTool returns the flags that lend a lane the host's JDK and a build tool, and the
// tool's path there. A distribution's links to jars and settings outside its directory.
func (w *world) withJavaTool(name string) (flags []string, program string) {
	w.t.Helper()
	program, err := exec.LookPath(name)
	if err != nil {
		prereq.Missing(w.t, "there is no %s; run: scripts/install-packages test", name)
	}
	program, err = filepath.EvalSymlinks(program)
	w.noError(err)
	flags = w.withJava()
	for _, dir := range []string{filepath.Join(program, "../.."), "/usr/share/java", "/usr/share/groovy", "/usr/share/ant", "/etc/maven"} {
		if exists(dir) {
			flags = append(flags, "--mount", dir)
		}
	}
	return flags, program
}

// useMavenMirror gives the person settings with a mirror and its login. The mirror has the artifact g:tiny:1.
// They are the settings of the mvn on the PATH, because Podman needs the real HOME.
func (w *world) useMavenMirror() (*registries, []string) {
	w.env = append(w.env, "PATH="+filepath.Join(w.dir, "maven/bin")+":"+environ.Lookup(w.env, "PATH"))
	w.write("../maven/bin/mvn", "#!/bin/sh\n", "../maven/conf/settings.xml", `<settings>
		<mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>https://me:hunter2@maven.example.test/m2</url></mirror></mirrors>
		<servers><server><id>corp</id><username>me</username><password>hunter2</password></server></servers>
	</settings>`)
	server := &registries{files: map[string]string{
		"maven.example.test/m2/g/tiny/1/tiny-1.pom": `<project><modelVersion>4.0.0</modelVersion>
			<groupId>g</groupId><artifactId>tiny</artifactId><version>1</version><packaging>pom</packaging></project>`,
		"maven.example.test/m2/g/tiny/1/tiny-1.txt": "from the mirror",
	}}
	return server, w.httpsSites(server, "maven.example.test")
}

// showSecrets is a script that prints what a lane knows of the mirror's password.
const showSecrets = `
	echo "secrets: [$({ env; cat ~/.m2/settings.xml ~/.gradle/*.properties ~/.gradle/init.d/*; } 2>/dev/null | grep 'hunter[2]')]"`

func TestMavenPresetFollowsAMirrorAndDoesNotDeploy(t *testing.T) {
	w := newWorld(t, "pom.xml", `<project><modelVersion>4.0.0</modelVersion><artifactId>app</artifactId>
		<parent><groupId>g</groupId><artifactId>tiny</artifactId><version>1</version><relativePath/></parent></project>`)
	server, sites := w.useMavenMirror()
	tools, mvn := w.withJavaTool("mvn")

	// Many images have a user with the lane's uid, and so with another home.
	w.write("../passwd", fmt.Sprintf("other:x:%d:%d::/home/other:/bin/sh\n", os.Getuid(), os.Getgid()))
	flags := slices.Concat(sites, tools, []string{"--allow", "@maven", "--mount", filepath.Join(w.dir, "passwd") + ":/etc/passwd"})

	r := w.completed(w.run("a", "id -un; "+mvn+" -B validate; ls ~/.m2/repository/g/tiny/1"+showSecrets, flags...))
	w.contains(r.stderr, "other\n", "Downloaded from corp: https://maven.example.test/m2/g/tiny/1/tiny-1.pom", "\ntiny-1.pom\n", "secrets: []")
	w.metNoRefusal(r)

	const deploy = "curl -sS -T pom.xml https://maven.example.test/m2/g/app/1/app-1.pom"
	w.contains(w.sh("a", deploy).stdout, "Laneward blocked")
	wantRequests(t, server.uploads())
	w.ok("allow", "--lane", "a", "maven.example.test")
	w.must(w.sh("a", deploy))
	wantRequests(t, server.uploads(), "PUT maven.example.test/m2/g/app/1/app-1.pom")
}

func TestGradlePresetFollowsMavensMirror(t *testing.T) {
	w := newWorld(t, ".gitignore", ".gradle\nbuild\n", "settings.gradle", "", "build.gradle", `
		repositories { mavenCentral() }
		configurations { data }
		dependencies { data 'g:tiny:1@txt' }
		println configurations.data.singleFile.text`)
	_, sites := w.useMavenMirror()
	tools, gradle := w.withJavaTool("gradle")

	r := w.completed(w.run("a", gradle+" --no-daemon --quiet help"+showSecrets, slices.Concat(sites, tools, []string{"--allow", "@gradle"})...))
	w.contains(r.stderr, "from the mirror", "secrets: []")
	w.metNoRefusal(r)
}
