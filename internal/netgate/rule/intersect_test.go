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
