package golang

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language/languagetest"
)

func TestWhichPartsOfTheStandardLibraryAreCompiled(t *testing.T) {
	const test = `import "testing"`
	for _, tt := range []struct {
		files []string
		want  string
	}{
		{[]string{"go.mod", "", "a.go", `import "net/http"`}, ""},
		{[]string{"go.mod", "", "a_test.go", test}, "testing"},
		{[]string{"go.mod", "", "a_test.go", test, "a.go", `import "net/http"`}, "testing net/http/httptest"},
		{[]string{"go.mod", "require github.com/stretchr/testify v1.9.0", "a_test.go", test}, "testing net/http/httptest"},
	} {
		var names []string
		for _, tool := range languagetest.Read(t, read, tt.files...).Tools {
			names = append(names, tool.Name)
		}
		if got := strings.Join(names, " "); got != tt.want {
			t.Errorf("%q: got %q, want %q", tt.files, got, tt.want)
		}
	}
}
