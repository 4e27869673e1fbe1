package java

import (
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

const mavenWrapperFile = ".mvn/wrapper/maven-wrapper.properties"

func readMaven(dir source.Dir) (language.Recipe, error) {
	poms, err := readModules(dir)
	if err != nil {
		return language.Recipe{}, err
	}
	r := language.Recipe{Domains: []string{"@maven"}, GeneratedDirs: []string{"target"}, Toolchain: &toolchain.JavaWithMaven}
	mvn := []string{"mvn"}
	if dir.Has("mvnw") && dir.Has(mavenWrapperFile) {
		mvn, r.Toolchain = wrapperCommand(dir, "mvnw"), &toolchain.Java
		properties := dir.Text(mavenWrapperFile)
		allowRepositories(&r, wrapperURLs(properties))
		if strings.Contains(properties, "distributionSha256Sum") {
			r.Packages = []string{"unzip"} // without it the wrapper takes a tar file, which has another checksum
		}
	}
	// A build without tests fetches what the real one needs, which dependency:go-offline does
	// not manage for every project. It never fails: code that does not compile is for the check to find.
	r.Setup = [][]string{slices.Concat(mvn, []string{"--batch-mode", "--quiet", "--fail-never", "-DskipTests", "test"})}

	var able jdkRange
	var libraries []string
	for _, p := range poms {
		p.narrowJDK(&able)
		allowRepositories(&r, p.repositoryURLs())
		reviewPlugins(&r, p)
		for _, d := range p.Dependencies {
			libraries = append(libraries, d.GroupID+":"+d.ArtifactID)
		}
	}
	goals := []string{"test"}
	if leavesJUnit5ToMaven(poms) && !version.IsNewer(language.FirstMatch(mavenRelease, dir.Text(mavenWrapperFile)), "3.9") {
		goals = []string{"process-test-classes", "org.apache.maven.plugins:maven-surefire-plugin:3.2.5:test"}
		r.Notes = append(r.Notes, "give maven-surefire-plugin a version in "+poms[0].file+": the one that Maven before 3.9 chooses runs no JUnit 5 test, so the check names another")
	}
	r.Checks = []language.Check{{Name: "test", Command: slices.Concat(mvn, []string{"--batch-mode"}, testOverrides(poms[0]), goals)}}
	r.Tag = mavenImageTag(chooseJDK(&r, dir, able))
	addLibraryNeeds(&r, dir, strings.Join(libraries, " "))
	return r, nil
}

// readModules reads the pom.xml in dir, and then those of its modules at any depth.
func readModules(dir source.Dir) ([]*pom, error) {
	root, err := readPOM(dir, "pom.xml", nil)
	if err != nil {
		return nil, err
	}
	poms := []*pom{root}
	for i := 0; i < len(poms); i++ { // the list grows on the way
		parent := poms[i]
		for _, module := range parent.Modules {
			file := path.Join(path.Dir(parent.file), module)
			if path.Ext(file) != ".xml" {
				file = path.Join(file, "pom.xml")
			}
			isKnown := slices.ContainsFunc(poms, func(p *pom) bool { return p.file == file })
			if isKnown || !dir.Root().Has(file) {
				continue
			}
			p, err := readPOM(dir.Root(), file, parent)
			if err != nil {
				return nil, err
			}
			poms = append(poms, p)
		}
	}
	return poms, nil
}

var mavenRelease = lazyregexp.New(`apache-maven-(\d[\d.]*)[^/]*-bin`)

// leavesJUnit5ToMaven reports whether a project has JUnit 5 tests, and nothing in it chooses the release of the plugin that runs them.
func leavesJUnit5ToMaven(poms []*pom) bool {
	if poms[0].Inherits != "" { // such a parent nearly always chooses one
		return false
	}
	hasJUnit5 := false
	for _, p := range poms {
		for _, plugin := range slices.Concat(p.Plugins, p.ManagedPlugins) {
			if plugin.ArtifactID == "maven-surefire-plugin" && plugin.Version != "" {
				return false
			}
		}
		for _, d := range p.Dependencies {
			hasJUnit5 = hasJUnit5 || d.GroupID == "org.junit.jupiter"
		}
	}
	return hasJUnit5
}

// testOverrides returns the flags that undo the properties with which a project skips its tests, or ignores their failures.
func testOverrides(root *pom) (flags []string) {
	for _, name := range []string{"skipTests", "maven.test.skip", "maven.test.failure.ignore"} {
		if root.expand("${"+name+"}") == "true" {
			flags = append(flags, "-D"+name+"=false")
		}
	}
	return flags
}

// reviewPlugins reports the plugins of p that keep the check from judging all the code, or from running.
func reviewPlugins(r *language.Recipe, p *pom) {
	for _, plugin := range p.Plugins {
		switch plugin.ArtifactID {
		case "maven-failsafe-plugin":
			r.Notes = lists.AppendNew(r.Notes, `the check leaves out Maven's integration tests; to run them, change its "test" to "verify"`)
		case "maven-toolchains-plugin":
			r.Problems = append(r.Problems, p.file+" uses maven-toolchains-plugin, and a lane has no toolchains.xml; write one in setup")
		case "maven-surefire-plugin":
			skips := p.parent == nil && (plugin.Configuration.SkipTests == "true" || plugin.Configuration.Skip == "true")
			if skips || plugin.Configuration.IgnoreFailures == "true" {
				r.Problems = append(r.Problems, p.file+" tells maven-surefire-plugin to skip tests or ignore failures, so broken work passes")
			}
		}
	}
}

// narrowJDK narrows able to the JDKs that can build p.
func (p *pom) narrowJDK(able *jdkRange) {
	// java.version is what the parents of Spring Boot and others compile for.
	releases := []string{"${maven.compiler.release}", "${maven.compiler.source}", "${maven.compiler.target}", "${java.version}"}
	for _, plugin := range slices.Concat(p.ManagedPlugins, p.Plugins) {
		if plugin.ArtifactID == "maven-compiler-plugin" {
			releases = append(releases, plugin.Configuration.Release, plugin.Configuration.Source, plugin.Configuration.Target)
		}
		for _, enforced := range append(plugin.EnforcedJava, plugin.Configuration.EnforcedJava) {
			enforce(able, p.expand(enforced))
		}
	}
	highest := 0
	for _, text := range releases {
		highest = max(highest, javaRelease(p.expand(text)))
	}
	if p.ProfileJDKs != nil { // a profile may choose another release for a newer JDK
		able.atLeast(highest)
	} else {
		able.compilesFor(highest)
	}
}

var (
	enforcedOldest = lazyregexp.New(`^[\[(]?\s*([\d.]+)`)
	enforcedNewest = lazyregexp.New(`([\d.]+)\s*\]$`)
	enforcedBelow  = lazyregexp.New(`,\s*((?:1\.)?\d+)(?:\.0)*\s*\)$`)
)

// enforce narrows able to the ends of a range of Maven's enforcer, such as "[17,22)". A bare version is a minimum.
func enforce(able *jdkRange, versions string) {
	able.atLeast(javaRelease(language.FirstMatch(enforcedOldest, versions)))
	able.atMost(javaRelease(language.FirstMatch(enforcedNewest, versions)))
	able.atMost(javaRelease(language.FirstMatch(enforcedBelow, versions)) - 1)
}
