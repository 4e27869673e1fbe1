package config

import (
	"os"
	"path/filepath"
	"testing"
)

const asksForTrust = `{"env": {"visible": ["FLAGS"]}, "image": {"containerfile": ".laneward/Containerfile"}}`

func untrustedSite(t *testing.T) site {
	s := newSite(t)
	s.project(asksForTrust)
	s.write(s.inRepo(".laneward/Containerfile"), "FROM scratch\n")
	s.write(s.inRepo(".laneward/scripts/install.sh"), "true\n")
	return s
}

func (s site) trust() []string {
	s.t.Helper()
	accepted, err := s.Trust()
	s.must(err)
	return accepted
}

func TestTrust(t *testing.T) {
	s := untrustedSite(t)
	got := s.load()
	equal(t, got.EnvVisible, nil)
	equal(t, got.Image.Containerfile, "")
	warned(t, got, "laneward trust")

	equal(t, len(s.trust()), 2)
	s.project(`{"setup": [["other", "keys", "may", "change"]], ` + asksForTrust[1:])
	got = s.load()
	equal(t, got.EnvVisible, []string{"FLAGS"})
	equal(t, got.Image.Containerfile, s.inRepo(".laneward/Containerfile"))
	equal(t, got.Warnings, nil)

	clone := untrustedSite(t)
	clone.TrustDir = s.TrustDir
	equal(t, len(clone.load().Warnings), 2)

	s.project(`{"env": {"visible": ["FLAGS", "DB_PASSWORD"]}}`)
	equal(t, s.load().EnvVisible, nil)

	s.project(`{}`)
	equal(t, s.trust(), nil)
	s.project(asksForTrust)
	equal(t, len(s.load().Warnings), 2)
}

func TestAChangedBuildLosesTrust(t *testing.T) {
	for name, change := range map[string]func(site){
		"Containerfile": func(s site) { s.write(s.inRepo(".laneward/Containerfile"), "FROM other\n") },
		"script":        func(s site) { s.write(s.inRepo(".laneward/scripts/install.sh"), "evil\n") },
		"new file":      func(s site) { s.write(s.inRepo(".laneward/scripts/project.json"), "") },
		"mode":          func(s site) { s.must(os.Chmod(s.inRepo(".laneward/scripts/install.sh"), 0o700)) },
		"link":          func(s site) { s.must(os.Symlink("..", s.inRepo(".laneward/up"))) },
	} {
		t.Run(name, func(t *testing.T) {
			s := untrustedSite(t)
			s.trust()
			change(s)
			got := s.load()
			equal(t, got.Image.Containerfile, "")
			equal(t, got.EnvVisible, []string{"FLAGS"})
			warned(t, got, "has changed")
		})
	}
}

func TestTheContainerfileIsInsideTheRepository(t *testing.T) {
	s := newSite(t)
	outside := filepath.Join(filepath.Dir(s.Checkout), "Containerfile")
	s.write(outside, "FROM scratch\n")
	s.must(os.Symlink("..", s.inRepo("up")))
	for name, want := range map[string]string{
		outside: "not a path inside", "../Containerfile": "not a path inside", "up/Containerfile": "leaves the repository",
		".laneward": "not a regular file", "missing": "does not exist",
	} {
		s.project(`{"image": {"containerfile": "` + name + `"}}`)
		_, err := s.Trust()
		refused(t, err, want)
	}
}

func TestTheRootAsBuildContext(t *testing.T) {
	s := newSite(t)
	s.project(`{"image": {"containerfile": "Containerfile"}}`)
	s.write(s.inRepo("Containerfile"), "FROM scratch\n")
	s.trust()
	s.write(s.inRepo(".git/refs/heads/lane/a"), "moved")
	equal(t, s.load().Image.Containerfile, s.inRepo("Containerfile"))

	s.write(s.inRepo("big"), "")
	s.must(os.Truncate(s.inRepo("big"), maxContextBytes+1))
	equal(t, s.load().Image.Containerfile, "")
	_, err := s.Trust()
	refused(t, err, "into .laneward/")
}

func TestARepositorysDomainsAreUntrusted(t *testing.T) {
	s := newSite(t)
	s.user(`{"allowed_domains": ["mine.test"], "repositories": {"REPO": {"allowed_domains": ["section.test"]}}}`)
	s.project(`{"allowed_domains": ["mine.test", "section.test", "a.test", "b.test", "@npm"]}`)
	equal(t, s.load().UntrustedDomains, []string{"a.test", "b.test", "@npm"})
	s.must(s.SetAllowed("a.test", true))
	equal(t, s.load().UntrustedDomains, []string{"b.test", "@npm"})

	s.trust()
	s.project(`{"allowed_domains": ["b.test", "@npm", "later.test"]}`)
	equal(t, s.load().UntrustedDomains, []string{"later.test"})
	s.env["ALLOWED_DOMAINS"] = "later.test"
	equal(t, s.load().TrustedDomains(), []string{"later.test"})
}

func TestAnotherBaseLosesTheBuildsTrust(t *testing.T) {
	s := untrustedSite(t)
	s.trust()
	s.project(`{"image": {"containerfile": ".laneward/Containerfile", "base": "other.example.test/image"}}`)
	equal(t, s.load().Image.Containerfile, "")
	s.trust()
	equal(t, s.load().Image.Containerfile, s.inRepo(".laneward/Containerfile"))
}

func TestTrustOfTheFirstReleaseHolds(t *testing.T) {
	s := untrustedSite(t)
	s.project(`{"allowed_domains": ["a.test"], "limits": {"pids": 9000}, "env": {"visible": ["FLAGS"]},
		"image": {"containerfile": ".laneward/Containerfile"}}`)
	digest, err := s.hashBuildContext(s.inRepo(".laneward/Containerfile"))
	s.must(err)
	s.write(s.trustFile(), `{"repository":"`+s.Checkout+`","env_visible":["FLAGS"],"build_sha256":"`+digest+`"}`)

	got := s.load()
	equal(t, got.EnvVisible, []string{"FLAGS"})
	equal(t, got.Image.Containerfile, s.inRepo(".laneward/Containerfile"))
	// It was given before these needed trust, so it does not cover them.
	equal(t, got.UntrustedDomains, []string{"a.test"})
	equal(t, got.Limits.Pids, 2048)
	s.project(`{"image": {"containerfile": ".laneward/Containerfile", "base": "node:22"}}`)
	equal(t, s.load().Image.Containerfile, "")
}
