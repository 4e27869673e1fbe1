package hub

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// browserKeys tell the dashboard from any other page with the same origin.
//
// While the hub is down, another account can serve pages on its port. They can
// read what the browser has stored, stay open until the hub is back, and leave a
// service worker behind. So a request from a browser must be signed with the
// page key, which the hub writes only into a page that the browser itself has
// navigated to, and which the dashboard keeps only in memory. web/identity.js
// is the other half.
type browserKeys struct {
	// secret never leaves the host. The token cannot serve for it, since curl sends that to whoever has the port.
	secret string
	// run is new each time that the hub starts, so what was sent to an earlier one is void.
	run string
}

func newBrowserKeys(secret string) browserKeys { return browserKeys{secret: secret, run: rand.Text()} }

func sign(key string, words ...string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(mac.Sum(nil))
}

// same compares digests, so that the time it takes shows neither content nor length.
func same(a, b string) bool {
	first, second := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(first[:], second[:])
}

// pageKey outlives the run, so that an open tab does too.
func (k browserKeys) pageKey() string { return sign(k.secret, "page") }

// credential is what a signed-in dashboard sends in place of the token. The browser stores only the pass.
func (k browserKeys) credential(token string) string {
	pass := sign(k.pageKey(), "pass", token)
	return sign(k.pageKey(), "request", k.run, pass)
}

// fromPage reports whether a web page made the request. No script can set or remove this header.
func fromPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "" && site != "none"
}

// greet names the run, and proves to the dashboard that it speaks to the hub. It needs no token.
func (k browserKeys) greet(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Challenge string `json:"challenge"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	clears := !k.wasCleared(r)
	if clears {
		k.clear(w, r)
	}
	return reply(w, object{"run": k.run, "proof": sign(k.pageKey(), "hub", k.run, body.Challenge), "cleared": clears})
}

// servePage answers a request for the dashboard's page, which page makes with
// or without the key. A page without it greets the hub, and asks again.
func (k browserKeys) servePage(w http.ResponseWriter, r *http.Request, page func(key string) string) {
	ticket := sign(k.secret, "ticket", k.run, r.Host)
	destination := r.Header.Get("Sec-Fetch-Dest")
	firstVisit := len(r.CookiesNamed(cookieName(r))) == 0

	key := ""
	switch {
	case destination == "": // a program of the person's, or a browser too old to say
		key = k.pageKey()
	case destination != "document" || r.Header.Get("Sec-Purpose") != "":
		// A script could read this reply.
	case same(r.URL.Query().Get("visit"), ticket):
		key = k.pageKey()
	case firstVisit || k.wasCleared(r):
		if firstVisit { // then there is no sign-in to lose
			k.clear(w, r)
		}
		// No window can match both this policy and the page's, so one that opened the page loses its hold on it.
		w.Header().Set("Cross-Origin-Opener-Policy", "unsafe-none")
		w.Header().Set("Location", "/?visit="+ticket)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write([]byte(page(key))) // a client that has gone cannot be told
}

// clear has the browser drop what it stores for this origin, service workers
// included, and notes that in a cookie. Once in a run is enough, since nobody
// else can serve a worker while the hub has the port. The cookie admits nobody.
func (k browserKeys) clear(w http.ResponseWriter, r *http.Request) {
	const year = 365 * 24 * 60 * 60
	w.Header().Set("Clear-Site-Data", `"storage"`)
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: k.clearedMark(r), Path: "/", MaxAge: year, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (k browserKeys) wasCleared(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(cookieName(r)), func(c *http.Cookie) bool { return same(c.Value, k.clearedMark(r)) })
}

func (k browserKeys) clearedMark(r *http.Request) string {
	return sign(k.secret, "cleared", k.run, r.Host)
}

// cookieName holds the port, since a browser shares cookies between ports.
func cookieName(r *http.Request) string { return "laneward-cleared-" + (&url.URL{Host: r.Host}).Port() }
