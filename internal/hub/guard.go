package hub

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// headers go on every reply. With no Trusted Types policy allowed, the browser
// refuses to parse any string as markup or script.
var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

// local refuses what a browser sends for another site: one whose name was pointed
// at the loopback, or any other origin, a lane's published port included. Host's
// port is free, for ssh -L. A program can forge both headers; the token stops it.
func local(next http.Handler) http.Handler {
	return route(func(w http.ResponseWriter, r *http.Request) error {
		for name, value := range headers {
			w.Header().Set(name, value)
		}
		if name := (&url.URL{Host: r.Host}).Hostname(); name != "127.0.0.1" && !strings.EqualFold(name, "localhost") {
			return withStatus(http.StatusForbidden, fault.Input("the hub answers only to the names 127.0.0.1 and localhost"))
		}
		if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
			return withStatus(http.StatusForbidden, fault.Input("the hub answers no page but its own"))
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// authenticated admits a program that has the token, and the dashboard once it
// is signed in. The token itself is no good from a page; see browserKeys.
func (h *Hub) authenticated(keys browserKeys, next http.Handler) http.Handler {
	credential := keys.credential(h.Token)
	return route(func(w http.ResponseWriter, r *http.Request) error {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given = strings.TrimSpace(given)
		known := same(given, credential) || same(given, h.Token) && !fromPage(r)
		if !known || !strings.EqualFold(scheme, "Bearer") || h.Token == "" || h.Secret == "" {
			w.Header().Set("WWW-Authenticate", `Bearer realm="laneward"`)
			return withStatus(http.StatusUnauthorized,
				fault.Input("the token is missing or wrong").Hint(`send "Authorization: Bearer $(laneward token)", from a program and not from a web page`))
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
