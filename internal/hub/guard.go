package hub

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// securityHeaders go on every reply. They allow no Trusted Types policy, so the browser
// refuses to parse any string as markup or script.
var securityHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
}

// requireLocal refuses the requests that a browser sends for any other site. The Host check
// stops a site whose name has been pointed at the loopback. It ignores the port, so that
// ssh -L works. The Origin check stops every other page, also one on a lane's published port.
//
// It does not stop a program, which can forge both headers. The token does that.
func requireLocal(next http.Handler) http.Handler {
	return route(func(w http.ResponseWriter, r *http.Request) error {
		for name, value := range securityHeaders {
			w.Header().Set(name, value)
		}
		hostname := (&url.URL{Host: r.Host}).Hostname()
		if hostname != "127.0.0.1" && !strings.EqualFold(hostname, "localhost") {
			return withStatus(http.StatusForbidden, fault.Input("the hub answers only to the names 127.0.0.1 and localhost"))
		}
		if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
			return withStatus(http.StatusForbidden, fault.Input("the hub answers no page but its own"))
		}
		next.ServeHTTP(w, r)
		return nil
	})
}

// requireToken admits only a program that sends the token, and a dashboard that is signed
// in. It refuses the token itself from a web page; browserKeys says why.
func (h *Hub) requireToken(keys browserKeys, next http.Handler) http.Handler {
	configured := h.Token != "" && h.Secret != ""
	credential := keys.credential(h.Token)
	return route(func(w http.ResponseWriter, r *http.Request) error {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given = strings.TrimSpace(given)
		isDashboard := secretsEqual(given, credential)
		isProgram := secretsEqual(given, h.Token) && !fromPage(r)
		admitted := configured && strings.EqualFold(scheme, "Bearer") && (isDashboard || isProgram)
		if !admitted {
			w.Header().Set("WWW-Authenticate", `Bearer realm="laneward"`)
			return withStatus(http.StatusUnauthorized,
				fault.Input("the token is missing or wrong").Hint(`send "Authorization: Bearer $(laneward token)", from a program and not from a web page`))
		}
		next.ServeHTTP(w, r)
		return nil
	})
}
