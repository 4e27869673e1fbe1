package convert

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/unicode"
)

func TestJQ(t *testing.T) {
	t.Setenv("TOKEN", "made-up")
	const body = "\ufeff" + `{"a": ["x", 12345678901234567890123]}`
	for filter, want := range map[string]string{
		".a[]":            "\"x\"\n12345678901234567890123",
		"| jq -r '.a[0]'": "x",
		"jq .a | length":  "2",
		"[env, $ENV]":     "[{},{}]",
	} {
		if got, err := applyFilter(filter, []byte(body)); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", filter, got, err, want)
		}
	}
	for filter, want := range map[string]string{
		".a[":                  "not a jq filter",
		".a.b":                 "expected an object",
		`import "x" as $x; $x`: "cannot load module",
		"input":                "not allowed",
	} {
		if _, err := applyFilter(filter, []byte(body)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", filter, err, want)
		}
	}
	if _, err := applyFilter(".", []byte("<html>")); err == nil || !strings.Contains(err.Error(), `not JSON; it starts "<html>"`) {
		t.Errorf("got %v", err)
	}
}

func TestALateParserIsGivenUp(t *testing.T) {
	_, err := withinTime(time.Millisecond, func() (document, error) {
		<-t.Context().Done()
		return document{}, nil
	})
	if err == nil || err.Error() != "it was stopped after 1ms" {
		t.Errorf("got %v", err)
	}
}

func TestPageInAnyCharacterSet(t *testing.T) {
	longHead := "<!--" + strings.Repeat(" ", 1024) + "-->"
	for _, tt := range []struct {
		encoding                encoding.Encoding
		contentType, head, text string
	}{
		{japanese.ShiftJIS, "text/html; charset=Shift_JIS", "", "日本語"},
		{charmap.Windows1251, "text/html", `<meta charset="windows-1251">`, "Привет"},
		{charmap.KOI8R, "TEXT/HTML; charset=koi8-r", `<meta charset="utf-8">`, "Привет"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "", "", "Grüße"},
		{unicode.UTF8BOM, "text/html; charset=iso-8859-1", "", "Grüße"},
		{unicode.UTF8, "text/html", "", "Grüße"},
		{unicode.UTF8, "text/html", longHead, "Grüße"},
		{charmap.Windows1252, "text/html", "", "Grüße €"},
		{charmap.Windows1252, "text/html", longHead, "Grüße €"},
		{charmap.Windows1252, "text/html", `<meta charset="latin1">`, "Ã©"},
	} {
		body, err := tt.encoding.NewEncoder().String("<html><head>" + tt.head + "<title>" + tt.text + "</title><p><b>" + tt.text)
		if err != nil {
			t.Fatal(err)
		}
		got, err := (source{ContentType: tt.contentType}).read([]byte(body))
		if want := (document{Title: tt.text, Text: "**" + tt.text + "**"}); got != want || err != nil {
			t.Errorf("%v: got %+v, %v", tt.encoding, got, err)
		}
	}
}

func TestPageKeepsWhatIsReadable(t *testing.T) {
	page := []byte(`<title>Guide</title><script>track()</script><nav><a href="/">Home</a></nav><article><h2>Use</h2>
		<p>` + strings.Repeat("Long prose, with commas. ", 30) + `See <a href="../next">the next page</a> now.<img src="a.png" alt="pic">
		<pre><code class="language-go">if a < b {}</code></pre><table><tr><th>Key<th>Value<tr><td>a<td>1</table></article><footer>Imprint</footer>`)
	for links, want := range map[bool]string{
		false: "See the next page now.\n",
		true:  "See [the next page](https://docs.test/next) now.![pic](https://docs.test/v1/a.png)\n",
	} {
		got, err := (source{URL: "https://docs.test/v1/guide", ContentType: "text/html", Links: links}).read(page)
		for _, want := range []string{"## Use\n", want, "```go\nif a < b {}\n```", "| Key | Value |"} {
			if !strings.Contains(got.Text, want) {
				t.Errorf("%q is missing (%v) from:\n%s", want, err, got.Text)
			}
		}
		for _, clutter := range []string{"track", "Home", "Imprint"} {
			if strings.Contains(got.Text, clutter) {
				t.Errorf("%q is kept", clutter)
			}
		}
	}
}

func TestPageThatIsNotHTML(t *testing.T) {
	if got, err := (source{ContentType: "application/yaml"}).read([]byte("a: <b>\n")); got.Text != "a: <b>\n" || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if got, err := (source{ContentType: "application/json"}).read([]byte("\ufeff[]")); got.Text != "[]" || err != nil {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := (source{ContentType: "application/pdf"}).read([]byte("%PDF-1.7\n")); err == nil || !strings.Contains(err.Error(), "application/pdf, not text") {
		t.Errorf("got %v", err)
	}
}
