package golang

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/language/languagetest"
)

func TestGo(t *testing.T) {
	const plainModule = "step: go mod download; test: go test ./..."
	for name, tt := range map[string]struct {
		files                    []string
		want, versions, packages string
		nested                   []string
	}{
		"as Windows saves it":   {files: []string{"go.mod", "\ufeffmodule m\r\n\r\ngo 1.24.3 // note\r\n"}, want: plainModule, versions: ">=1.24.3"},
		"vendored":              {files: []string{"go.mod", "module m", "vendor/modules.txt", ""}, want: "test: go test ./..."},
		"pinned":                {files: []string{"go.mod", "go 1.22", ".tool-versions", "nodejs 20\ngolang 1.23.4\n"}, want: plainModule, versions: ">=1.22 1.23"},
		"a pin that is too old": {files: []string{"go.mod", "go 1.22", ".go-version", "1.19"}, want: plainModule, versions: ">=1.22"},
		"cgo with libraries": {
			files: []string{"go.mod", "module m", "a/a.go", "package a\n// #cgo LDFLAGS: -lz -lm\n// #cgo pkg-config: libpq\nimport \"C\"", "a/b.cc", ""},
			want:  plainModule, packages: " g++ zlib1g-dev pkg-config libpq-dev",
		},
		"a workspace": {
			files: []string{"go.work", "go 1.22\nuse (\n\t./api\n\t./examples/x\n)", "api/go.mod", "go 1.23", "api/a.go", "", "examples/x/go.mod", "", "cli/go.mod", "", "cli/a.go", ""},
			want:  "step: " + strings.Join(language.Keeping("go.work.sum"), " ") + " go mod download; test: go test ./api/... ./examples/x/...", versions: ">=1.23", nested: []string{"cli"},
		},
		"nested modules": {
			files: []string{"go.mod", "", "cmd/x/go.mod", "", "cmd/x/a.go", "", "tools/go.mod", "", "tools/tools.go", "", "a/testdata/go.mod", "", "a/testdata/a.go", ""},
			want:  plainModule, nested: []string{"cmd/x"},
		},
		"many dependencies": {
			files: []string{"go.mod", "require example.test/a v1.0.0 // indirect\n"},
			want:  "step: go mod download; go list -e -export -test ./...; test: go test ./...",
		},
		"migrations": {
			files: []string{"go.mod", "require (\n github.com/jackc/pgx/v5 v5.0.0\n github.com/golang-migrate/migrate/v4 v4.1.0\n)", "db/1_a.up.sql", ""},
			want: "tool: go install -tags=postgres github.com/golang-migrate/migrate/v4/cmd/migrate@v4.1.0; step: go mod download; go list -e -export -test ./...; " +
				`migrate: sh -c PGSSLMODE=disable migrate -path "$0" -database "$DATABASE_URL" up ./db; test: go test ./...`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, tt.files...)
			if got := languagetest.Commands(r); got != tt.want || string(r.Versions) != tt.versions {
				t.Errorf("got  %s, on %q\nwant %s, on %q", got, r.Versions, tt.want, tt.versions)
			}
			if got := strings.Join(r.Packages, " "); got != "gcc libc6-dev"+tt.packages || !slices.Equal(r.Nested, tt.nested) {
				t.Errorf("packages %q, nested %q", got, r.Nested)
			}
		})
	}
}
