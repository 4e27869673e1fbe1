package java

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

const gradleWrapperFile = "gradle/wrapper/gradle-wrapper.properties"

// A build script is a program, which init does not run. These match the usual ways to write things in one.
var (
	gradleComment    = lazyregexp.New(`(?m)^\s*//.*$`)
	gradleToolchain  = lazyregexp.New(`(?:JavaLanguageVersion\.of|jvmToolchain)\s*[( ]\s*["']?(\d+)`)
	gradleTarget     = lazyregexp.New(`(?:(?:source|target)Compatibility|options\.release(?:\.set)?)[\s=(]*(?:JavaVersion\.VERSION_|["'])?(\d[\d._]*)`)
	gradleRepository = lazyregexp.New(`\bmaven\s*(?:\{[^{}]*?\b(?:url|setUrl)\b|\((?:\s*url)?)[\s=(]*(?:uri\s*\()?["'](https?://[^"'$]+)`)
	gradleAndroid    = lazyregexp.New(`\bcom\.android\.(application|library|tools\.build)|plugins\.android\b`)
	gradleKotlinMP   = lazyregexp.New(`kotlin\("multiplatform"\)|kotlin\.multiplatform`)
	gradleLenient    = lazyregexp.New(`\b[tT]est\b[^{}\n]*\{[^{}]*\bignoreFailures\s*=?\s*true`)
	gradleDaemonJDK  = lazyregexp.New(`(?m)^toolchainVersion=(\d+)`)
	gradleRelease    = lazyregexp.New(`gradle-(\d[\d.]*)[^/]*\.zip`)
)

func readGradle(dir source.Dir) language.Recipe {
	scripts := gradleScripts(dir)
	manifest := dir.PathOf(dir.FirstExisting(manifests...))
	if gradleAndroid.MatchString(scripts) {
		return language.Recipe{Problems: []string{manifest + " needs the Android SDK, so it gets no check; set image.base to an image that has it, and add one"}}
	}
	r := language.Recipe{Domains: []string{"@gradle"}, GeneratedDirs: []string{"build", ".gradle"}}
	if strings.Contains(scripts, "google()") {
		r.Domains = append(r.Domains, "GET,HEAD dl.google.com/dl/android/maven2")
	}
	for _, m := range gradleRepository.FindAllStringSubmatch(scripts, -1) {
		allowRepositories(&r, m[1:])
	}

	able := gradleJDKs(dir, scripts)
	gradle := []string{"gradle"}
	// A pattern such as *.jar in .gitignore often keeps the wrapper's jar out of a repository.
	if dir.Has("gradlew") && dir.Has(gradleWrapperFile) && dir.Has("gradle/wrapper/gradle-wrapper.jar") {
		gradle = wrapperCommand(dir, "gradlew")
		allowRepositories(&r, wrapperURLs(dir.Text(gradleWrapperFile)))
		runsGradle(&able, language.FirstMatch(gradleRelease, dir.Text(gradleWrapperFile)))
		r.Toolchain, r.Tag = &toolchain.Java, mavenImageTag(chooseJDK(&r, dir, able))
	} else {
		r.Toolchain, r.Tag = &toolchain.JavaWithGradle, "jdk"+strconv.Itoa(chooseJDK(&r, dir, able))
	}

	compile, test := "testClasses", "test"
	if gradleKotlinMP.MatchString(scripts) {
		compile, test = "jvmTestClasses", "jvmTest"
	}
	// Compiling fetches what the tests need. It never fails: code that does not compile is for the check to find.
	// Gradle's daemon is left on, so that the check finds it warm. It ends with the container.
	r.Setup = [][]string{{"sh", "-c", strings.Join(gradle, " ") + " --quiet --continue " + compile + " || true"}}
	r.Checks = []language.Check{{Name: "test", Command: append(gradle, test)}}
	if gradleLenient.MatchString(scripts) {
		r.Problems = append(r.Problems, manifest+" sets ignoreFailures for its tests, so broken work passes")
	}
	addLibraryNeeds(&r, dir, scripts)
	return r
}

// gradleScripts returns the text of the project's build scripts and version catalogs, without comments.
func gradleScripts(dir source.Dir) string {
	isScript := func(file string) bool {
		hasSuffix := func(suffix string) bool { return strings.HasSuffix(file, suffix) }
		return slices.ContainsFunc([]string{".gradle", ".gradle.kts", ".versions.toml"}, hasSuffix) && source.IsOwn(path.Dir(file))
	}
	var text strings.Builder
	for _, file := range dir.Files(isScript) {
		text.WriteString(dir.Text(file) + "\n")
	}
	return gradleComment.ReplaceAllString(text.String(), "")
}

// gradleJDKs returns the JDKs that can compile the project. Gradle takes a toolchain of exactly the release that a script names.
func gradleJDKs(dir source.Dir, scripts string) (able jdkRange) {
	highest := func(pattern *lazyregexp.Regexp, text string) (release int) {
		for _, m := range pattern.FindAllStringSubmatch(text, -1) {
			release = max(release, javaRelease(m[1]))
		}
		return release
	}
	able.compilesFor(highest(gradleTarget, scripts))
	for _, exact := range []int{highest(gradleToolchain, scripts), highest(gradleDaemonJDK, dir.Text("gradle/gradle-daemon-jvm.properties"))} {
		able.atLeast(exact)
		able.atMost(exact)
	}
	return able
}

// firstGradleFor gives the first Gradle that runs on a JDK.
var firstGradleFor = map[int]string{
	9: "4.3", 10: "4.7", 11: "5.0", 12: "5.4", 13: "6.0", 14: "6.3", 15: "6.7", 16: "7.0", 17: "7.3",
	18: "7.5", 19: "7.6", 20: "8.3", 21: "8.5", 22: "8.8", 23: "8.10", 24: "8.14", 25: "9.1",
}

// runsGradle narrows able to the JDKs on which a release of Gradle runs, if that is known.
func runsGradle(able *jdkRange, release string) {
	if release == "" {
		return
	}
	if version.Range(">=9").Allows(release) {
		able.atLeast(17)
	}
	for jdk, first := range firstGradleFor {
		if version.IsNewer(first, release) {
			able.atMost(jdk - 1)
		}
	}
}
