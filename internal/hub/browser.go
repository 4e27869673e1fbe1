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

// browserKeys let the hub tell its own dashboard from any other page with the same origin.
//
// While the hub is down, another account can serve pages on its port. They can
// read what the browser has stored, stay open until the hub is back, and leave a
// service worker behind. So a request from a browser must be signed with the
// page key, which the hub writes only into a page that the browser itself has
// navigated to, and which the dashboard keeps only in memory. web/identity.js
// is the browser's side of this.
type browserKeys struct {
	// secret is what every key is derived from, and is never sent. The token could not take
	// its place, because curl sends the token to whoever listens on the port.
	secret string
	// runID is new each time that the hub starts, so credentials from before a restart are useless.
	runID string
}

func newBrowserKeys(secret string) browserKeys {
	return browserKeys{secret: secret, runID: rand.Text()}
}

// sign returns the HMAC of words under key, in hexadecimal.
func sign(key string, words ...string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(strings.Join(words, " ")))
	return hex.EncodeToString(mac.Sum(nil))
}

// secretsEqual compares digests, so that the time it takes reveals neither content nor length.
func secretsEqual(a, b string) bool {
	first, second := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return hmac.Equal(first[:], second[:])
}

// pageKey does not depend on runID, so that an open tab keeps working after a restart.
func (k browserKeys) pageKey() string { return sign(k.secret, "page") }

// credential is what a signed-in dashboard sends in place of the token. The browser stores
// only the pass, which is useless without the page key.
func (k browserKeys) credential(token string) string {
	pass := sign(k.pageKey(), "pass", token)
	return sign(k.pageKey(), "request", k.runID, pass)
}

// fromPage reports whether a web page made the request. No script can set or remove this header.
func fromPage(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "" && site != "none"
}

// greet tells the dashboard the runID, and signs its challenge to prove that this is the
// real hub. It needs no token.
func (k browserKeys) greet(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		Challenge string `json:"challenge"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	mustClear := !k.wasCleared(r)
	if mustClear {
		k.clearStorage(w, r)
	}
	return reply(w, object{"run": k.runID, "proof": sign(k.pageKey(), "hub", k.runID, body.Challenge), "cleared": mustClear})
}

// servePage answers a request for the dashboard's page. It includes the page key only when
// no script can read the reply. A browser that navigates here is first redirected to a URL
// with a ticket. A page that gets no key calls greet, and then loads itself again.
func (k browserKeys) servePage(w http.ResponseWriter, r *http.Request, page func(key string) string) {
	ticket := sign(k.secret, "ticket", k.runID, r.Host)
	destination := r.Header.Get("Sec-Fetch-Dest")
	firstVisit := len(r.CookiesNamed(cookieName(r))) == 0

	key := ""
	switch {
	case destination == "":
		// This is not a browser, or it is one too old to send the header.
		key = k.pageKey()
	case destination != "document" || r.Header.Get("Sec-Purpose") != "":
		// This is a fetch, a frame or a prefetch, so a script could read the reply.
	case secretsEqual(r.URL.Query().Get("visit"), ticket):
		key = k.pageKey()
	case firstVisit || k.wasCleared(r):
		if firstVisit { // a new browser has no sign-in that this would erase
			k.clearStorage(w, r)
		}
		// A window keeps its reference to a page that it opened only if their opener policies
		// match. No window can match both this one and the page's, so the redirect cuts it off.
		w.Header().Set("Cross-Origin-Opener-Policy", "unsafe-none")
		w.Header().Set("Location", "/?visit="+ticket)
		w.WriteHeader(http.StatusSeeOther)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = w.Write([]byte(page(key))) // a client that has gone cannot be told
}

// clearStorage has the browser delete what it stores for this origin, service workers
// included, and sets a cookie to record that. Once after each start of the hub is enough,
// because nobody else can serve a worker while the hub has the port. The cookie grants no access.
func (k browserKeys) clearStorage(w http.ResponseWriter, r *http.Request) {
	const year = 365 * 24 * 60 * 60
	w.Header().Set("Clear-Site-Data", `"storage"`)
	http.SetCookie(w, &http.Cookie{
		Name: cookieName(r), Value: k.cookieValue(r), Path: "/", MaxAge: year, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

// wasCleared reports whether this browser has been through clearStorage since the hub started.
func (k browserKeys) wasCleared(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(cookieName(r)), func(c *http.Cookie) bool { return secretsEqual(c.Value, k.cookieValue(r)) })
}

func (k browserKeys) cookieValue(r *http.Request) string {
	return sign(k.secret, "cleared", k.runID, r.Host)
}

// cookieName includes the port, since a browser shares cookies between ports.
func cookieName(r *http.Request) string { return "laneward-cleared-" + (&url.URL{Host: r.Host}).Port() }
