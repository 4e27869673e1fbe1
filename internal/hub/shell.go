package hub

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed web/*.html web/*.svg web/*.js web/*.css
var web embed.FS

// withShell serves the dashboard's own files and its greeting. They hold no
// data, and come before signing in, so they alone need no token.
func withShell(keys browserKeys, next http.Handler) http.Handler {
	// The directory is named for this run. A browser can keep its files, and
	// whoever had the port before cannot have put others in the browser's cache.
	html, files := shellFiles("/web/" + keys.run + "/")
	page := func(key string) string { return strings.Replace(html, "PAGE_KEY", key, 1) }

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		data, isFile := files[r.URL.Path]
		switch {
		case reads && isFile:
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(data))
		case reads && r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html"):
			keys.servePage(w, r, page)
		case r.Method == http.MethodPost && r.URL.Path == "/greeting":
			route(keys.greet).ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// shellFiles returns the page, and what it loads by path beneath dir. The page names every module, so all load at once.
func shellFiles(dir string) (html string, files map[string][]byte) {
	files = make(map[string][]byte)
	var modules strings.Builder
	names, _ := fs.Glob(web, "web/*") // embedded files do not fail
	for _, name := range names {
		address := dir + path.Base(name)
		files[address], _ = web.ReadFile(name)
		if path.Ext(name) == ".js" {
			fmt.Fprintf(&modules, "  <link rel=\"modulepreload\" href=%q>\n", address)
		}
	}
	html = string(files[dir+"index.html"])
	delete(files, dir+"index.html")
	return strings.NewReplacer("/web/", dir, "</head>", modules.String()+"</head>").Replace(html), files
}
