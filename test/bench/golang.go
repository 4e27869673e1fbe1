package main

import (
	"fmt"
	"syscall"
	"time"
)

// goModule is a small web service and its test, which need much of the standard library.
var goModule = map[string]string{
	"go.mod": "module example.test/shop\n\ngo 1.22\n",
	"main.go": `package main

import (
	"log"
	"net/http"

	"example.test/shop/api"
)

func main() { log.Fatal(http.ListenAndServe("127.0.0.1:8080", api.Handler())) }
`,
	"api/api.go": `package api

import (
	"encoding/json"
	"html/template"
	"log/slog"
	"net/http"
)

var page = template.Must(template.New("").Parse("<h1>{{.}}</h1>"))

func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /items/{name}", func(w http.ResponseWriter, r *http.Request) {
		slog.Debug("item", "name", r.PathValue("name"))
		json.NewEncoder(w).Encode(r.PathValue("name"))
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) { page.Execute(w, "Shop") })
	return mux
}
`,
	"api/api_test.go": `package api

import (
	"net/http/httptest"
	"testing"
)

func TestItem(t *testing.T) {
	reply := httptest.NewRecorder()
	Handler().ServeHTTP(reply, httptest.NewRequest("GET", "/items/tea", nil))
	if got := reply.Body.String(); got != "\"tea\"\n" {
		t.Errorf("got %q", got)
	}
}
`,
}

// newGoLine returns a script that adds a line which no compiler has seen.
func newGoLine() string { return fmt.Sprintf(`echo 'var Edit = "%s"' >>api/api.go`, newID()) }

func warmGoLane(r *rig) error {
	repo, err := r.repoOf(goModule)
	if err != nil {
		return err
	}
	prepared, err := timed(r.laneward(repo, "init"), r.laneward(repo, "baseline"))
	if err != nil {
		return err
	}
	show("init and baseline", "%s", brief(prepared))
	syscall.Sync()
	checkout, err := r.repoOf(goModule)
	if err != nil {
		return err
	}

	m, err := race(5,
		contender{"laneward run", func() (time.Duration, error) {
			return timed(r.laneward(repo, "run", newID(), "--own", "api/api.go", "--", "sh", "-ec", newGoLine()))
		}},
		contender{"go test -count=1", func() (time.Duration, error) {
			if _, err := output(r.command(checkout, "sh", "-ec", "git checkout --quiet .; "+newGoLine())); err != nil {
				return 0, err
			}
			test := r.command(checkout, "go", "test", "-count=1", "./...")
			test.Env = append(test.Env, "GOCACHE="+r.path("go-cache"))
			return timed(test)
		}})
	if err != nil {
		return err
	}
	over := m[0] - m[1]*12/10
	verdict(over <= time.Second, "%s more than 1.2 times the host's; the target is at most 1s", brief(over))
	return nil
}
