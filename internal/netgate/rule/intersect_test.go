package rule

import "testing"

func TestIntersectMatchesWhatBothMatch(t *testing.T) {
	var entries []string
	for _, name := range []string{"a.test", "*.a.test", "b.a.test", "*.b.a.test", "c.b.a.test", "ba.test"} {
		entries = append(entries, name, name+":443", name+":80", name+":8443")
	}
	matches := func(target Target, entries ...string) bool {
		set, err := NewSet(entries)
		if err != nil {
			t.Fatal(err)
		}
		_, ok := set.Match(target)
		return ok
	}
	for _, a := range entries {
		for _, b := range entries {
			both := Intersect([]string{a, "@npm"}, []string{b, "@npm"})
			for _, host := range []string{"a.test", "b.a.test", "x.a.test", "c.b.a.test", "x.b.a.test", "ba.test"} {
				for _, port := range []uint16{80, 443, 8443} {
					target := Target{host, port}
					if got, want := matches(target, both...), matches(target, a) && matches(target, b); got != want {
						t.Fatalf("%s and %s give %q, where %s matches: %v", a, b, both, target, got)
					}
				}
			}
		}
	}
}

func TestIntersectAllowsTheRequestsThatBothAllow(t *testing.T) {
	var entries []string
	for _, methods := range []string{"", "GET ", "GET,PUT ", "POST "} {
		for _, path := range []string{"", "/a", "/a/", "/a/b", "/ab"} {
			entries = append(entries, methods+"a.test"+path)
		}
	}
	allows := func(req Request, entries ...string) bool {
		_, ok := FirstAllowing(parseAll(entries), req)
		return ok
	}
	for _, a := range entries {
		for _, b := range entries {
			both, covered := Intersect([]string{a}, []string{b}), true
			for _, method := range []string{"GET", "PUT", "POST", "DELETE"} {
				for _, path := range []string{"/", "/a", "/a/", "/a/b", "/a/c", "/ab", "/a/b/../c"} {
					req := Request{method, path}
					if got := allows(req, both...); got != (allows(req, a) && allows(req, b)) {
						t.Fatalf("%s and %s give %q, which allows %v: %v", a, b, both, req, got)
					}
					covered = covered && (allows(req, a) || !allows(req, b))
				}
			}
			if got := Covers([]string{a}, b); got != covered {
				t.Errorf("%s covers %s: got %v", a, b, got)
			}
		}
	}
}

func TestCovers(t *testing.T) {
	entries := []string{"one.test", "*.wide.test", "port.test:8443"}
	for entry, want := range map[string]bool{
		"one.test": true, "api.wide.test": true, "*.api.wide.test": true, "port.test:8443": true,
		"*.one.test": false, "port.test": false, "one.test:8443": false, "@npm": false,
	} {
		if got := Covers(entries, entry); got != want {
			t.Errorf("%s: got %t", entry, got)
		}
	}
}
