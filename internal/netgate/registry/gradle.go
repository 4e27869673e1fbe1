package registry

import (
	"context"
	_ "embed"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
)

// gradleSites serve Gradle's plugins, and the distributions that gradlew downloads.
var gradleSites = []string{
	"GET,HEAD plugins.gradle.org", "GET,HEAD plugins-artifacts.gradle.org",
	"GET,HEAD services.gradle.org", "GET,HEAD downloads.gradle.org",
	// A distribution is redirected to a release of this repository, whose id is in the last path.
	"GET,HEAD github.com/gradle/gradle-distributions/releases/download",
	"GET,HEAD release-assets.githubusercontent.com/github-production-release-asset/696192900",
}

// gradleMirrorScript sends a build's requests for Maven Central to the URL in the variable mirror.
//
//go:embed mirror.gradle
var gradleMirrorScript string

// askGradle allows Gradle's own sites and Maven Central. Gradle has no setting for a
// mirror, so it is given the one that the person's Maven has for Central.
func (q *query) askGradle(context.Context) error {
	settings, err := readMavenSettings()
	if err != nil {
		return err
	}
	central, err := q.allowCentral(settings)
	if err != nil {
		return err
	}
	q.Allowed = append(q.Allowed, gradleSites...)
	q.allow(centralURLs[0]) // the plugin portal redirects there for the libraries that plugins use

	// Without a mirror the script is empty. It still replaces one that an earlier setup left in HOME.
	script := ""
	if !slices.Contains(centralURLs, central) {
		script = fmt.Sprintf("def mirror = '%s'\n%s", strings.ReplaceAll(central, "'", "%27"), gradleMirrorScript)
	}
	q.Files = map[string]string{".gradle/gradle.properties": gradleProxy(), ".gradle/init.d/laneward.gradle": script}
	return nil
}

// gradleProxy returns the properties that make Gradle and its wrapper use the gate as their proxy.
func gradleProxy() string {
	host, port, _ := net.SplitHostPort(layout.ProxyAddress)
	var text strings.Builder
	for _, scheme := range []string{"http", "https"} {
		fmt.Fprintf(&text, "systemProp.%[1]s.proxyHost=%[2]s\nsystemProp.%[1]s.proxyPort=%[3]s\nsystemProp.%[1]s.nonProxyHosts=%[4]s\n",
			scheme, host, port, unproxiedHosts)
	}
	return text.String()
}
