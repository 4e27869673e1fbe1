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

//go:embed web/*.html web/*.svg web/*.js web/*.css web/vendor/*/*.js
var web embed.FS

// withDashboard serves the dashboard's own files and its greeting. They hold no data,
// and a browser needs them to sign in, so they alone need no token.
func withDashboard(keys browserKeys, next http.Handler) http.Handler {
	// The files' URLs change with each start of the hub. So a browser can cache them for
	// good, and whoever had the port before cannot have put other files in that cache.
	html, files := dashboardFiles("/web/" + keys.runID + "/")
	page := func(key string) string { return strings.Replace(html, "PAGE_KEY", key, 1) }

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isRead := r.Method == http.MethodGet || r.Method == http.MethodHead
		data, isFile := files[r.URL.Path]
		switch {
		case isRead && isFile:
			w.Header().Set("Cache-Control", "max-age=31536000, immutable")
			http.ServeContent(w, r, r.URL.Path, time.Time{}, bytes.NewReader(data))
		case isRead && r.URL.Path == "/" && strings.Contains(r.Header.Get("Accept"), "text/html"):
			keys.servePage(w, r, page)
		case r.Method == http.MethodPost && r.URL.Path == "/greeting":
			route(keys.greet).ServeHTTP(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// dashboardFiles returns the page, and the files that it loads by their URL paths beneath
// dir. It adds a preload link for every module, so that the browser fetches them in parallel.
// The libraries in vendor get none, since a view loads them when it needs them.
func dashboardFiles(dir string) (html string, files map[string][]byte) {
	files = make(map[string][]byte)
	var modules strings.Builder
	names, _ := fs.Glob(web, "web/*.*") // embedded files do not fail
	for _, name := range names {
		address := dir + path.Base(name)
		files[address], _ = web.ReadFile(name)
		if path.Ext(name) == ".js" {
			fmt.Fprintf(&modules, "  <link rel=\"modulepreload\" href=%q>\n", address)
		}
	}
	libraries, _ := fs.Glob(web, "web/vendor/*/*.js")
	for _, name := range libraries {
		files[dir+strings.TrimPrefix(name, "web/")], _ = web.ReadFile(name)
	}
	html = string(files[dir+"index.html"])
	delete(files, dir+"index.html")
	return strings.NewReplacer("/web/", dir, "</head>", modules.String()+"</head>").Replace(html), files
}
