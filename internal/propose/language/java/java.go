// Package java reads projects for Maven and Gradle.
package java

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// Language is Java, with the other languages that Maven and Gradle build.
var Language = language.Language{
	Name: "Java", Manifests: manifests, Toolchain: &toolchain.Java,
	Applies: isProject, Read: read, HasTests: hasTests,
}

// manifests mark a project for Maven or Gradle. One that has both is built with Maven.
var manifests = []string{"pom.xml", "settings.gradle.kts", "settings.gradle", "build.gradle.kts", "build.gradle"}

// isProject reports false for the Android part of an app in another language, such as one for React Native,
// and for a build file below the root that only packages a library in another language.
func isProject(dir source.Dir, others []language.Recipe) bool {
	if dir.Path() != "." && !dir.HasAny(isCode) {
		return false
	}
	return len(others) == 0 || !gradleAndroid.MatchString(gradleScripts(dir))
}

func isCode(file string) bool {
	return slices.Contains([]string{".java", ".kt", ".groovy", ".scala"}, path.Ext(file))
}

func hasTests(root source.Dir) bool {
	return root.HasAny(func(file string) bool { return isCode(file) && strings.Contains(strings.ToLower(file), "test") })
}

func read(dir source.Dir) (language.Recipe, error) {
	if dir.Has("pom.xml") {
		return readMaven(dir)
	}
	return readGradle(dir), nil
}

// A jdkRange is the feature releases of the JDK, such as 17, that can build a project. Zero is no limit.
type jdkRange struct{ oldest, newest int }

func (j *jdkRange) atLeast(release int) { j.oldest = max(j.oldest, release) }

func (j *jdkRange) atMost(release int) {
	if release > 0 && (j.newest == 0 || release < j.newest) {
		j.newest = release
	}
}

// lastJDKFor gives the last JDK whose javac compiles for an old release.
var lastJDKFor = map[int]int{2: 8, 3: 8, 4: 8, 5: 8, 6: 11, 7: 19}

// compilesFor narrows j to the JDKs that can compile for a release.
func (j *jdkRange) compilesFor(release int) {
	j.atLeast(release)
	j.atMost(lastJDKFor[release])
}

func (j jdkRange) has(release int) bool {
	return release >= j.oldest && (j.newest == 0 || release <= j.newest)
}

func (j jdkRange) versions() version.Range {
	var bounds []string
	if j.oldest > 0 {
		bounds = append(bounds, ">="+strconv.Itoa(j.oldest))
	}
	if j.newest > 0 {
		bounds = append(bounds, "<="+strconv.Itoa(j.newest))
	}
	return version.Range(strings.Join(bounds, " "))
}

// jdkName matches the release in a version, as in 1.8, 1_8, 17.0.2-tem or temurin-21.0.1.
// graalName comes first, for 22.3.r17-grl and graalvm-22.3.0+java17.
var (
	graalName = lazyregexp.New(`(?:\.r|\+java)(\d+)`)
	jdkName   = lazyregexp.New(`(?:^|-)(?:1[._])?(\d{1,2})(?:\D|$)`)
)

// javaRelease returns the feature release that text names, or 0.
func javaRelease(text string) int {
	release, err := strconv.Atoi(language.FirstMatch(graalName, text))
	if err != nil {
		release, _ = strconv.Atoi(language.FirstMatch(jdkName, text))
	}
	return release
}

var sdkmanJava = lazyregexp.New(`(?m)^\s*java\s*=\s*(\S+)`)

// chooseJDK asks for a JDK that can build the project, and among those for the one that
// it pins. It returns the release that an image should have.
func chooseJDK(r *language.Recipe, dir source.Dir, able jdkRange) int {
	r.Required, r.Versions = able.versions(), able.versions()
	if !able.has(able.oldest) {
		r.Problems = append(r.Problems, fmt.Sprintf("%s needs a JDK of at least %d and one of at most %d; set image.base to an image that has both",
			dir.PathOf(dir.FirstExisting(manifests...)), able.oldest, able.newest))
		r.Required, r.Versions = "", ""
		return able.oldest
	}
	pins := []string{
		language.PinnedVersion(dir, []string{".java-version"}, "java"),
		language.FirstMatch(sdkmanJava, dir.Text(".sdkmanrc")), language.FirstMatch(sdkmanJava, dir.Root().Text(".sdkmanrc")),
	}
	for _, pin := range pins {
		if release := javaRelease(pin); release > 0 && able.has(release) {
			r.Versions = version.Range(strconv.Itoa(release))
			return release
		}
	}
	// Long-term releases have images. Of those, 17 runs the most plugins, old and new.
	for _, release := range []int{17, 21, 25, 11, 8} {
		if able.has(release) {
			return release
		}
	}
	return able.oldest
}

// mavenImageTag returns the tag of the image "maven" that has a release of the JDK.
func mavenImageTag(release int) string { return "3-eclipse-temurin-" + strconv.Itoa(release) }

var wrapperURL = lazyregexp.New(`(?m)^\s*(?:distribution|wrapper)Url\s*[=:]\s*(\S+)`)

// wrapperURLs returns what a wrapper downloads, from the text of its properties.
func wrapperURLs(properties string) (urls []string) {
	for _, m := range wrapperURL.FindAllStringSubmatch(properties, -1) {
		urls = append(urls, strings.ReplaceAll(m[1], `\`, ""))
	}
	return urls
}

// wrapperCommand returns the command that starts a wrapper script. It names the shell,
// because a script that was committed on Windows is not executable.
func wrapperCommand(dir source.Dir, script string) []string {
	firstLine, _, _ := strings.Cut(dir.Text(script), "\n")
	if strings.Contains(firstLine, "bash") {
		return []string{"bash", "./" + script}
	}
	return []string{"sh", "./" + script}
}

// presetSite matches the URLs that @maven and @gradle allow or replace.
var presetSite = lazyregexp.New(`^https?://(repo\.maven\.apache\.org|repo1\.maven\.org|(plugins|services|downloads)\.gradle\.org)(/|$)`)

// allowRepositories allows downloads from the URLs that a build names. It skips one with a variable in its host.
func allowRepositories(r *language.Recipe, urls []string) {
	for _, url := range urls {
		if !presetSite.MatchString(url) {
			r.Domains = lists.AppendNew(r.Domains, registry.DownloadEntries(url)...)
		}
	}
}

// drivers match the names of the libraries that talk to a server.
var drivers = []struct {
	server  language.Server
	library *lazyregexp.Regexp
}{
	{language.Postgres, lazyregexp.New(`org\.postgresql|jdbc-postgresql`)},
	{language.MySQL, lazyregexp.New(`mysql-connector|mariadb-java-client|jdbc-(mysql|mariadb)`)},
	{language.Redis, lazyregexp.New(`\bjedis\b|lettuce-core|\bredisson\b|data-redis`)},
}

// addLibraryNeeds adds what a project needs whose dependencies are named in text.
func addLibraryNeeds(r *language.Recipe, dir source.Dir, text string) {
	for _, driver := range drivers {
		if driver.library.MatchString(text) {
			r.Servers = append(r.Servers, driver.server)
		}
	}
	r.ReportTestcontainers(dir, dir.PathOf(dir.FirstExisting(manifests...)), ".java", text)
}
