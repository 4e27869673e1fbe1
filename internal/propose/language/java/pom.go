package java

import (
	"encoding/xml"
	"slices"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/mavenxml"
)

// A pom is what a pom.xml says for every build, outside its profiles.
type pom struct {
	file   string // its path from the repository's root
	parent *pom   // the one that lists it as a module, which is nearly always the one that it inherits from

	Inherits   string   `xml:"parent>artifactId"`
	Modules    []string `xml:"modules>module"`
	Properties struct {
		All []struct {
			XMLName xml.Name
			Value   string `xml:",chardata"`
		} `xml:",any"`
	} `xml:"properties"`
	Dependencies []struct {
		GroupID    string `xml:"groupId"`
		ArtifactID string `xml:"artifactId"`
	} `xml:"dependencies>dependency"`
	Repositories       []string    `xml:"repositories>repository>url"`
	PluginRepositories []string    `xml:"pluginRepositories>pluginRepository>url"`
	Plugins            []pomPlugin `xml:"build>plugins>plugin"`
	ManagedPlugins     []pomPlugin `xml:"build>pluginManagement>plugins>plugin"`
	// ProfileJDKs are the versions of the JDK that activate a profile.
	ProfileJDKs []string `xml:"profiles>profile>activation>jdk"`
}

// A pomPlugin has the settings of the compiler, the test runner and the enforcer.
type pomPlugin struct {
	ArtifactID    string `xml:"artifactId"`
	Version       string `xml:"version"`
	Configuration struct {
		Release        string `xml:"release"`
		Source         string `xml:"source"`
		Target         string `xml:"target"`
		Skip           string `xml:"skip"`
		SkipTests      string `xml:"skipTests"`
		IgnoreFailures string `xml:"testFailureIgnore"`
		EnforcedJava   string `xml:"rules>requireJavaVersion>version"`
	} `xml:"configuration"`
	EnforcedJava []string `xml:"executions>execution>configuration>rules>requireJavaVersion>version"`
}

func readPOM(dir source.Dir, file string, parent *pom) (*pom, error) {
	p := &pom{file: dir.PathOf(file), parent: parent}
	return p, dir.Decode(file, mavenxml.Unmarshal, p)
}

var pomReference = lazyregexp.New(`\$\{([^}]+)\}`)

// expand replaces each ${NAME} in text by that property of p or its parents, or by nothing.
func (p *pom) expand(text string) string {
	// The limits end a property that refers to itself.
	for depth := 0; depth < 5 && len(text) < 2048; depth++ {
		text = pomReference.ReplaceAllStringFunc(text, func(reference string) string {
			return p.property(language.FirstMatch(pomReference, reference))
		})
	}
	return text
}

func (p *pom) property(name string) string {
	for ; p != nil; p = p.parent {
		for _, property := range p.Properties.All {
			if property.XMLName.Local == name {
				return property.Value
			}
		}
	}
	return ""
}

func (p *pom) repositoryURLs() (urls []string) {
	for _, url := range slices.Concat(p.Repositories, p.PluginRepositories) {
		urls = append(urls, p.expand(url))
	}
	return urls
}
