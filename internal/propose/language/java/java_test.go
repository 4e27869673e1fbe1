package java

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/language/languagetest"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/util/fault"
)

func pomWith(content string) string { return "<project>" + content + "</project>" }

func pomWithPlugin(name, content string) string {
	return pomWith("<build><plugins><plugin><artifactId>maven-" + name + "-plugin</artifactId>" + content + "</plugin></plugins></build>")
}

// withGradleWrapper adds the wrapper of a release of Gradle to pairs of path and content.
func withGradleWrapper(release string, files ...string) []string {
	return append(files, "gradlew", "#!/bin/sh", "gradle/wrapper/gradle-wrapper.jar", "",
		gradleWrapperFile, `distributionUrl=https\://services.gradle.org/distributions/gradle-`+release+"-bin.zip")
}

func TestJavaCommands(t *testing.T) {
	for name, tt := range map[string]struct {
		files []string
		want  string
		kind  *toolchain.Kind
	}{
		"Maven": {
			[]string{"pom.xml", pomWith("<properties><skipTests>true</skipTests></properties>"), "build.gradle", ""},
			"mvn --batch-mode --quiet --fail-never -DskipTests test; test: mvn --batch-mode -DskipTests=false test", &toolchain.JavaWithMaven,
		},
		"Maven's wrapper": {
			[]string{"pom.xml", pomWith(""), "mvnw", "#!/bin/bash\n", mavenWrapperFile, ""},
			"bash ./mvnw --batch-mode --quiet --fail-never -DskipTests test; test: bash ./mvnw --batch-mode test", &toolchain.Java,
		},
		"Gradle's wrapper": {
			withGradleWrapper("8.5", "settings.gradle.kts", ""),
			"sh -c sh ./gradlew --quiet --continue testClasses || true; test: sh ./gradlew test", &toolchain.Java,
		},
		"a wrapper without its jar": {
			[]string{"build.gradle.kts", `plugins { kotlin("multiplatform") }`, "gradlew", "", gradleWrapperFile, ""},
			"sh -c gradle --quiet --continue jvmTestClasses || true; test: gradle jvmTest", &toolchain.JavaWithGradle,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, tt.files...)
			if got := languagetest.Commands(r); got != tt.want || r.Toolchain != tt.kind {
				t.Errorf("got  %s, with %v\nwant %s, with %v", got, r.Toolchain.Packages, tt.want, tt.kind.Packages)
			}
		})
	}
}

func TestJUnit5GetsARunnerThatKnowsIt(t *testing.T) {
	t.Parallel()
	const junit5 = "<dependencies><dependency><groupId>org.junit.jupiter</groupId></dependency></dependencies>"
	wrapper := func(release string) []string {
		return []string{"pom.xml", pomWith(junit5), "mvnw", "", mavenWrapperFile, "distributionUrl=https://a.example.test/apache-maven-" + release + "-bin.zip"}
	}
	for _, tt := range []struct {
		files []string
		named bool
	}{
		{[]string{"pom.xml", pomWith(junit5)}, true},
		{wrapper("3.8.7"), true},
		{wrapper("3.9.0"), false},
		{[]string{"pom.xml", pomWith(junit5 + "<parent><artifactId>boot</artifactId></parent>")}, false},
		{[]string{"pom.xml", strings.Replace(pomWithPlugin("surefire", "<version>3.0.0</version>"), "<build>", junit5+"<build>", 1)}, false},
	} {
		if got := languagetest.Commands(languagetest.Read(t, read, tt.files...)); strings.Contains(got, "maven-surefire-plugin:") != tt.named {
			t.Errorf("%q: got %s", tt.files, got)
		}
	}
}

func TestJavaVersions(t *testing.T) {
	// Each key is the JDKs that can build the project, those that it wants, and the image's tag.
	for want, files := range map[string][]string{
		"; ; 17":                   {"pom.xml", pomWith("<properties><java.version>${java.version}</java.version></properties>")},
		">=21; >=21; 21":           {"pom.xml", pomWith("<properties><n>21</n></properties><modules><module>a</module><module>.</module></modules>"), "a/pom.xml", pomWithPlugin("compiler", "<configuration><release>${n}</release></configuration>")},
		">=6 <=11; >=6 <=11; 11":   {"pom.xml", pomWithPlugin("compiler", "<configuration><source>1.6</source></configuration>")},
		">=11 <=16; >=11 <=16; 11": {"pom.xml", pomWithPlugin("enforcer", "<executions><execution><configuration><rules><requireJavaVersion><version>[11,17)</version></requireJavaVersion></rules></configuration></execution></executions>")},
		">=8; 11; 11":              {"pom.xml", pomWith("<properties><maven.compiler.source>1.8</maven.compiler.source></properties>"), ".java-version", "11.0\n"},
		">=17; >=17; 17":           {"pom.xml", pomWith("<properties><java.version>17</java.version></properties>"), ".java-version", "1.8"},
		"; 25; 25":                 {"pom.xml", pomWith(""), ".sdkmanrc", "# java=8\njava=25.0.1-tem\n"},
		"; 21; jdk21":              {"build.gradle", "", ".tool-versions", "java temurin-21.0.2+13.0.LTS\n"},
		">=8 <=15; >=8 <=15; 11":   withGradleWrapper("6.9", "build.gradle", "sourceCompatibility = JavaVersion.VERSION_1_8"),
		">=21 <=21; >=21 <=21; 21": withGradleWrapper("9.1.0", "settings.gradle", "", "app/build.gradle.kts", "languageVersion = JavaLanguageVersion.of(21)\n// jvmToolchain(25)"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, files...)
			if got := fmt.Sprintf("%s; %s; %s", r.Required, r.Versions, strings.TrimPrefix(r.Tag, "3-eclipse-temurin-")); got != want || r.Problems != nil {
				t.Errorf("got %q, with the problems %q", got, r.Problems)
			}
		})
	}
}

func TestJavaReleaseNames(t *testing.T) {
	for name, want := range map[string]int{
		"1.8": 8, "1_8": 8, "8.0.392-zulu": 8, "17": 17, "11.0.2": 11, "openjdk64-11.0.2": 11, "corretto-8.392.08.1": 8,
		"22.3.r17-grl": 17, "graalvm-22.3.0+java17": 17, "system": 0, "": 0,
	} {
		if got := javaRelease(name); got != want {
			t.Errorf("%q: got %d, want %d", name, got, want)
		}
	}
}

func TestJavaRepositoriesAndServers(t *testing.T) {
	t.Parallel()
	maven := languagetest.Read(t, read, "pom.xml", pomWith(`<properties><host>a.example.test</host></properties>
		<repositories><repository><url>https://${host}/m2</url></repository><repository><url>https://repo1.maven.org/maven2</url></repository></repositories>
		<distributionManagement><repository><url>https://publish.example.test</url></repository></distributionManagement>
		<dependencies><dependency><groupId>org.postgresql</groupId></dependency></dependencies>`),
		"mvnw", "", mavenWrapperFile, "distributionUrl=https://b.example.test/maven.zip\ndistributionSha256Sum=00")
	gradle := languagetest.Read(t, read, withGradleWrapper("8.5", "build.gradle.kts", `repositories {
		maven("https://a.example.test")
		maven { name = "b"
			url = uri("https://b.example.test/m2") }
		maven { url 'https://c.example.test' }
	}
	pom { url = "https://home.example.test" }`, "gradle/libs.versions.toml", `client = "redis.clients:jedis:5"`)...)
	for want, r := range map[string]language.Recipe{
		"[@maven GET,HEAD b.example.test GET,HEAD a.example.test] [postgres] [unzip]":                  maven,
		"[@gradle GET,HEAD a.example.test GET,HEAD b.example.test GET,HEAD c.example.test] [redis] []": gradle,
	} {
		if got := fmt.Sprint(r.Domains, r.Servers, r.Packages); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestJavaProblems(t *testing.T) {
	for want, files := range map[string][]string{
		"broken work passes": {"pom.xml", pomWithPlugin("surefire", "<configuration><testFailureIgnore>true</testFailureIgnore></configuration>")},
		"ignoreFailures":     {"build.gradle", "spotbugs { ignoreFailures = true }\ntest {\n  ignoreFailures = true\n}"},
		"toolchains.xml":     {"pom.xml", pomWithPlugin("toolchains", "")},
		"Testcontainers":     {"build.gradle", "testImplementation 'org.testcontainers:postgresql'"},
		"Android SDK":        {"settings.gradle", "", "app/build.gradle", "plugins { id 'com.android.application' }"},
		"has both":           withGradleWrapper("9.0.0", "build.gradle", "kotlin { jvmToolchain(11) }"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if problems := languagetest.Read(t, read, files...).Problems; len(problems) != 1 || !strings.Contains(problems[0], want) {
				t.Errorf("got %q", problems)
			}
		})
	}
}

func TestAModuleThatDoesNotParseIsNamed(t *testing.T) {
	t.Parallel()
	_, err := read(sourcetest.Dir(t, "pom.xml", pomWith("<modules><module>a</module></modules>"), "a/pom.xml", "<project>"))
	if !fault.IsInput(err) || !strings.Contains(err.Error(), "a/pom.xml") {
		t.Errorf("got %v", err)
	}
}
