package ownership

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/laneward/laneward/internal/util/fault"
)

func own(t *testing.T, entry string) Owned {
	t.Helper()
	parsed, err := ParseOwned("/home/repo", entry)
	if err != nil {
		t.Fatal(err)
	}
	return Owned{parsed}
}

func TestOwns(t *testing.T) {
	for _, tt := range []struct{ entry, yes, no string }{
		{"src/auth", "src/auth src/auth/a.go src/auth/x/.y", "src/auth2/a.go src/a.go src Src/auth/a.go"},
		{"./src//auth/", "src/auth/a.go", "src/authx"},
		{"/home/repo/src", "src/a.go", "home/repo/src/a.go"},
		{"/home/repo", "a .hidden/b", ""},
		{".", "a b/c", ""},
		{"*.md", "README.md .md", "docs/a.md a.md/b"},
		{"**/*.md", "a.md docs/x/a.md", "a.mdx"},
		{"docs/*", "docs/a", "docs/a/b"},
		{"docs/*/", "docs/a/b/c", "doc/a/b"},
		{"packages/*/src", "packages/a/src/b/c.ts", "packages/a/b/src/c.ts"},
		{"app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"},
		{`a\b`, `a\b`, "ab"},
		{"src", "src/new\nline src/\xff", "\xff"},
	} {
		owned := own(t, tt.entry)
		for want, files := range map[bool]string{true: tt.yes, false: tt.no} {
			for file := range strings.SplitSeq(files, " ") {
				if file != "" && owned.Owns(file) != want {
					t.Errorf("%q owns %q: want %v", tt.entry, file, want)
				}
			}
		}
	}
	if (Owned{}).Owns("a") {
		t.Error("no entry owns a file")
	}
}

func TestParseOwnedRefuses(t *testing.T) {
	for _, entry := range []string{"", "..", "a/../../b", "/etc", "/home/repo2/a", ".git", ".GIT/hooks", "*.{a,b}"} {
		if _, err := ParseOwned("/home/repo", entry); !fault.IsInput(err) || fault.HintOf(err) == "" {
			t.Errorf("%q: got %v, want bad input with a hint", entry, err)
		}
	}
}

func TestOverlaps(t *testing.T) {
	for _, tt := range []struct {
		a, b string
		want bool
	}{
		{"src/auth", "src/auth2", false},
		{"src", "src/auth/a.go", true},
		{".", "x", true},
		{"**/*.md", "src/auth", true},
		{"**/*.md", "**/*.go", false},
		{"*.md", "docs", false},
		{"src/a*", "src/*b", true},
		{"src/a?", "src/*bcd", false},
		{"p/*/src", "p/a/test", false},
	} {
		a, b := own(t, tt.a), own(t, tt.b)
		if a.Overlaps(b) != tt.want || b.Overlaps(a) != tt.want {
			t.Errorf("%q and %q overlap: want %v", tt.a, tt.b, tt.want)
		}
	}
}

// The scheduler and the verdict must mean the same by an entry.
func TestLanesThatShareAFileOverlap(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	names := []string{"a", "b", "ab", "[a]"}
	files := names
	for range 2 {
		for _, dir := range files {
			for _, name := range names {
				files = append(files[:len(files):len(files)], dir+"/"+name)
			}
		}
	}
	segments := rapid.SliceOfN(rapid.SampledFrom(append([]string{"*", "**", "a*", "*b", "?"}, names...)), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		a, b := Owned{strings.Join(segments.Draw(t, "a"), "/")}, Owned{strings.Join(segments.Draw(t, "b"), "/")}
		for _, file := range files {
			if a.Owns(file) && b.Owns(file) && !a.Overlaps(b) {
				t.Fatalf("both own %s, yet they do not overlap", file)
			}
		}
	})
}
