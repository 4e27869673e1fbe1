package hub

import (
	"path"
	"regexp"
	"strings"
	"testing"
)

var pageKeyTag = regexp.MustCompile(`name="page-key" content="(\w*)"`)

// visit asks for the dashboard's page with no token, as a browser does. destination is
// "document" when the person navigates to it.
func (f *fixture) visit(status int, path, destination, cookie string) answer {
	f.t.Helper()
	return f.expect(status, "GET "+path, "", "Authorization", "", "Accept", "text/html", "Sec-Fetch-Dest", destination, "Cookie", cookie)
}

func pageKeyIn(page answer) string { return pageKeyTag.FindStringSubmatch(page.body)[1] }

func cookieIn(a answer) string {
	cookie, _, _ := strings.Cut(a.header.Get("Set-Cookie"), ";")
	return cookie
}

// navigate loads the page in a new browser, and returns its key.
func (f *fixture) navigate() string {
	f.t.Helper()
	redirect := f.visit(303, "/", "document", "")
	return pageKeyIn(f.visit(200, redirect.header.Get("Location"), "document", cookieIn(redirect)))
}

// signIn does what web/identity.js does, and returns the headers of the dashboard's requests.
func (f *fixture) signIn(pageKey, token string) []string {
	f.t.Helper()
	greeting := parse[struct{ Run, Proof string }](f.expect(200, "POST /greeting", `{"challenge": "c"}`, "Authorization", ""))
	if greeting.Proof != sign(pageKey, "hub", greeting.Run, "c") {
		f.t.Errorf("the hub's proof is %q", greeting.Proof)
	}
	credential := sign(pageKey, "request", greeting.Run, sign(pageKey, "pass", token))
	return []string{"Authorization", "Bearer " + credential, "Sec-Fetch-Site", "same-origin"}
}

func TestAPageNeedsBothThePageKeyAndTheToken(t *testing.T) {
	f := newFixture(t)
	key := f.navigate()
	f.expect(200, "GET /lanes", "", f.signIn(key, testToken)...)
	f.expect(401, "GET /lanes", "", f.signIn(key, "another-token")...)
	f.expect(401, "GET /lanes", "", "Sec-Fetch-Site", "same-origin")
}

func TestOnlyANavigationGetsThePageKey(t *testing.T) {
	f := newFixture(t)
	redirect := f.visit(303, "/", "document", "")
	withTicket, cookie := redirect.header.Get("Location"), cookieIn(redirect)
	if redirect.header.Get("Clear-Site-Data") == "" || redirect.header.Get("Cross-Origin-Opener-Policy") != "unsafe-none" {
		t.Errorf("the first visit got %v", redirect.header)
	}
	for destination, wantKey := range map[string]bool{"document": true, "empty": false, "iframe": false} {
		if key := pageKeyIn(f.visit(200, withTicket, destination, cookie)); (key != "") != wantKey {
			t.Errorf("%s got the key %q", destination, key)
		}
	}
	prefetched := f.expect(200, "GET "+withTicket, "", "Accept", "text/html", "Sec-Fetch-Dest", "document", "Sec-Purpose", "prefetch")
	if key := pageKeyIn(prefetched); key != "" {
		t.Errorf("a prefetch got the key %q", key)
	}
}

func TestAReturningBrowserIsClearedOnceBeforeItGetsTheKey(t *testing.T) {
	f := newFixture(t)
	name, _, _ := strings.Cut(cookieIn(f.visit(303, "/", "document", "")), "=")
	stale := name + "=from-an-earlier-run"
	if key := pageKeyIn(f.visit(200, "/", "document", stale)); key != "" {
		t.Errorf("got the key %q", key)
	}
	greeting := f.expect(200, "POST /greeting", "{}", "Cookie", stale)
	greeting.has(`"cleared":true`)
	f.expect(200, "POST /greeting", "{}", "Cookie", cookieIn(greeting)).has(`"cleared":false`)
	if again := f.visit(303, "/", "document", cookieIn(greeting)); again.header.Get("Clear-Site-Data") != "" {
		t.Error("it is cleared a second time")
	}
}

func TestARestartVoidsCredentialsButNotThePageKey(t *testing.T) {
	f := newFixture(t)
	key := f.navigate()
	before := f.signIn(key, testToken)
	f.start(testToken, "a-secret")
	f.expect(401, "GET /lanes", "", before...)
	f.expect(200, "GET /lanes", "", f.signIn(key, testToken)...)
}

func TestTheDashboardsFilesNeedNoToken(t *testing.T) {
	f := newFixture(t)
	paths := regexp.MustCompile(`/web/\w+/[\w.]+`).FindAllString(f.visit(200, "/", "", "").body, -1)
	if len(paths) == 0 {
		t.Fatal("the page names no file")
	}
	for _, file := range paths {
		if a := f.expect(200, "GET "+file, "", "Authorization", ""); a.body == "" {
			t.Errorf("%s is empty", file)
		}
	}
	f.expect(401, "POST "+paths[0], "", "Authorization", "")
	f.expect(401, "GET "+path.Dir(paths[0])+"/index.html", "", "Authorization", "")
}
