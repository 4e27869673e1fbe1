package hub

import (
	"crypto/sha512"
	"encoding/base64"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane/drafts"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestAChangeIsServedFileByFile(t *testing.T) {
	f := newFixture(t)
	work := f.run("write src/a.txt judged").Worktree
	gittest.Write(t, work, gittest.Files{"src/a.txt": "edited\n", "src/caf\xe9": "1\n"})
	f.get("/lanes/a/diff/stat").has(`"judged":false`, `"path":"src/caf\\xe9"`)
	f.get("/lanes/a/diff?since=verdict").has(`-judged\n+edited`, `"files":2`)

	judged := parse[report.Stat](f.get("/lanes/a/diff/stat?until=verdict"))
	if !judged.Judged || len(judged.Files) != 1 {
		t.Fatalf("got %+v", judged)
	}
	lines := "/lanes/a/diff/lines?old=" + judged.Files[0].Old.Blob + "&new=" + judged.Files[0].New.Blob
	f.get(lines).has(`[{"old":1,"text":"old"},{"new":1,"text":"judged"}]`)
	f.get(lines + "&as=hex").has("|judged.|")

	f.expect(400, "GET "+lines+"&as=png", "").has(`"field":"as"`)
	f.expect(400, "GET /lanes/a/diff/lines?new="+judged.Tree, "").has("no file with the content")
	f.expect(400, "GET /lanes/a/diff/stat?until=2", "").has("no attempt 2")
	f.expect(404, "GET /lanes/b/diff/stat", "")
}

func TestTheDashboardKnowsItsLibraryByNameAndHash(t *testing.T) {
	loader, _ := web.ReadFile("web/colours.js")
	names, _ := fs.Glob(web, "web/vendor/highlight.js-*/*.js")
	if len(names) != 1 {
		t.Fatalf("got %v", names)
	}
	library, _ := web.ReadFile(names[0])
	sum := sha512.Sum384(library)
	for _, want := range []string{strings.TrimPrefix(names[0], "web"), "sha384-" + base64.StdEncoding.EncodeToString(sum[:])} {
		if !strings.Contains(string(loader), want) {
			t.Errorf("colours.js lacks %s", want)
		}
	}
}

func TestDraftsOutlastTheHubAndGoWithTheLane(t *testing.T) {
	f := newFixture(t)
	f.run("exit 0")
	f.expect(200, "POST /drafts/a", `{"one": {"text": "1"}, "two": "2"}`)
	f.expect(200, "POST /drafts/a", `{"two": null, "three": "3"}`)
	f.expect(400, "POST /drafts/a", `["four"]`)
	f.start(testToken, "a-secret")
	f.get("/drafts/a").has(`{"one":{"text":"1"},"three":"3"}`)

	half := strings.Repeat("x", maxBody/2)
	f.expect(200, "POST /drafts/a", `{"four": "`+half+`"}`)
	f.expect(413, "POST /drafts/a", `{"five": "`+half+`"}`)

	f.expect(200, "POST /drafts/a", `{"note": "Shorter"}`)
	f.expect(409, "DELETE /lanes/a", "").has(`"needs_force":true`, "have not sent: a revision")
	f.expect(200, "DELETE /lanes/a?force=true", "").has(`"dropped_drafts":["a revision"]`, "never sent: a revision")
	f.expect(404, "POST /drafts/a", `{"one": "1"}`)
	f.run("exit 0")
	f.get("/drafts/a").has("{}")
}

func TestTheFormsDraftIsNoLanesAndOnlyThePersonCanReadIt(t *testing.T) {
	f := newFixture(t)
	f.run("exit 0")
	f.expect(200, "POST /drafts", `{"original_brief": "Mend it"}`)
	f.start(testToken, "a-secret")
	f.get("/drafts").has(`{"original_brief":"Mend it"}`)
	f.get("/drafts/a").has("{}")
	f.expect(401, "GET /drafts", "", "Authorization", "Bearer another")
	if info, err := os.Stat(drafts.Path(f.lanes.Runner.Dirs.State)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v", info, err)
	}
}
