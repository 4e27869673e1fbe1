package registry

import "testing"

func TestMayHoldToken(t *testing.T) {
	for url, want := range map[string]bool{
		"https://registry.example.test/":                                     false,
		"https://a1b2c3d4e5f6a7b8c9d0.example.test/simple":                   false,
		"https://example.test/artifactory/api/npm/npm-virtual-remote-eu2/":   false,
		"https://example.test/_packaging/SharedPackagesFeed/npm/":            false,
		"https://example.test/mAdeUp7x2KqLw9Zr4TbV/team/":                    true,
		"https://a.example.test,https://b.example.test/5e1f0c7a9b3d42e8a6c1": true,
	} {
		for _, r := range []Registry{{Env: []string{"URL=" + url}}, {Files: map[string]string{"config": `registry = "` + url + `"`}}} {
			if got := r.MayHoldToken(); got != want {
				t.Errorf("%v: got %v", r, got)
			}
		}
	}
}
