package registry

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// useMavenSettings gives the test a home with those settings, and a PATH without Maven.
func useMavenSettings(t *testing.T, settings string) machine {
	t.Helper()
	m := machine{home: t.TempDir()}
	t.Setenv("HOME", m.home)
	t.Setenv("PATH", m.home+"/maven/bin")
	if settings != "" {
		m.write(t, ".m2/settings.xml", "<settings>"+settings+"</settings>")
	}
	return m
}

// mirrors returns settings with a mirror for each id, pattern and URL.
func mirrors(triples ...string) string {
	text := "<mirrors>"
	for m := range slices.Chunk(triples, 3) {
		text += fmt.Sprintf("<mirror><id>%s</id><mirrorOf>%s</mirrorOf><url>\n\t%s\n</url></mirror>", m[0], m[1], m[2])
	}
	return text + "</mirrors>"
}

func TestMavenWithoutSettingsUsesCentral(t *testing.T) {
	useMavenSettings(t, "")
	r := resolve(t, "@maven", runMissing, runMissing)
	wantReadOnly(t, r, "repo.maven.apache.org", "repo1.maven.org")
	wantEqual(t, r.Env)
	wantEqual(t, resolve(t, "@gradle", runMissing, runMissing).Allowed, append(r.Allowed, gradleSites...)...)
}

func TestMavenChoosesTheMirrorOfCentral(t *testing.T) {
	const a, b = "https://a.example.test/m2", "https://b.example.test/m2"
	for settings, want := range map[string]string{
		mirrors("a", "*", a+"/"):                           a,
		mirrors("a", "external:*", a, "b", "central", b):   b,
		mirrors("a", "*,!central", a, "b", "x,central", b): b,
		mirrors("a", "snapshots", a):                       "",
		mirrors(httpBlockerID, "dummy", "http://0.0.0.0/"): "",
	} {
		useMavenSettings(t, settings)
		r := resolve(t, "@maven", runMissing, runMissing)
		if got := strings.TrimPrefix(strings.Join(r.Env, ""), "MVNW_REPOURL="); got != want {
			t.Errorf("%s: the wrapper uses %q, want %q", settings, got, want)
		}
		if slices.Contains(r.Allowed, "GET,HEAD repo.maven.apache.org") != (want == "") || slices.Contains(r.Allowed, "GET,HEAD 0.0.0.0") {
			t.Errorf("%s: allowed %q", settings, r.Allowed)
		}
	}
}

func TestMavenSettingsLeaveTheirCredentialsBehind(t *testing.T) {
	t.Setenv("MIRROR", "me:hunter2@a.example.test")
	m := useMavenSettings(t, mirrors("corp", "central", "https://${env.MIRROR}/m2?key=hunter2")+`
		<servers><server><id>corp</id><password>hunter2</password></server></servers>
		<proxies><proxy><host>hunter2.example.test</host><password>hunter2</password></proxy></proxies>
		<profiles>
			<profile><id>on</id><properties><gpg.passphrase>hunter2</gpg.passphrase></properties><repositories>
				<repository><id>central</id><url>http://made-up</url></repository>
				<repository><id>ours</id><url>https://me:hunter2@b.example.test/ours</url><snapshots><enabled>false</enabled></snapshots></repository>
				<repository><id>disk</id><url>file:///hunter2</url></repository>
			</repositories></profile>
			<profile><id>off</id><repositories><repository><id>x</id><url>https://off.example.test</url></repository></repositories></profile>
		</profiles>
		<activeProfiles><activeProfile>on</activeProfile></activeProfiles>`)
	m.write(t, "maven/conf/settings.xml", "<settings>"+mirrors("corp", "*", "https://outranked.example.test", "site", "x", "https://c.example.test")+"</settings>")
	m.write(t, "maven/bin/mvn", "")
	if err := os.Chmod(m.home+"/maven/bin/mvn", 0o700); err != nil {
		t.Fatal(err)
	}

	maven, gradle := resolve(t, "@maven", runMissing, runMissing), resolve(t, "@gradle", runMissing, runMissing)
	wantEqual(t, maven.Allowed, append([]string{"GET,HEAD a.example.test", "GET,HEAD b.example.test", "GET,HEAD c.example.test"}, wrapperJars...)...)
	all := fmt.Sprint(maven, gradle)
	if strings.Contains(all, "hunter2") {
		t.Errorf("a credential is in %s", all)
	}
	for _, want := range []string{"<url>https://b.example.test/ours</url>", "<enabled>false<", "<activeProfile>on<", "def mirror = 'https://a.example.test/m2'"} {
		if !strings.Contains(all, want) {
			t.Errorf("%s is not in %s", want, all)
		}
	}
	if maven.MayHoldToken() || gradle.MayHoldToken() {
		t.Error("a plain path was taken for a token")
	}
}

func TestMavenMirrorsPathStaysText(t *testing.T) {
	useMavenSettings(t, mirrors("corp", "*", "https://a.example.test/k3J9xQ2mZ7pL4vB8nR1t/it's&amp;"))
	maven, gradle := resolve(t, "@maven", runMissing, runMissing), resolve(t, "@gradle", runMissing, runMissing)
	if !maven.MayHoldToken() || !gradle.MayHoldToken() {
		t.Error("the token was not noticed")
	}
	if all := fmt.Sprint(maven.Files, gradle.Files); strings.Contains(all, "it's") {
		t.Errorf("the quote is not escaped in %s", all)
	}
}

func TestMavenSettingsThatCannotBeFollowed(t *testing.T) {
	for _, settings := range []string{
		"<mirrors>", mirrors("disk", "*", "file:///m2"), mirrors("any", "*", "https://*.example.test"),
		"<mirrors><mirror><id>no</id><mirrorOf>*</mirrorOf><url>https://a.example.test</url><blocked>true</blocked></mirror></mirrors>",
	} {
		useMavenSettings(t, settings)
		for _, preset := range []string{"@maven", "@gradle"} {
			if _, err := Resolve(t.Context(), preset, runMissing, runMissing); !fault.IsInput(err) {
				t.Errorf("%s with %s: got %v, want an input error", preset, settings, err)
			}
		}
	}
}
