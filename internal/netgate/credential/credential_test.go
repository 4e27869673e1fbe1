package credential

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
)

const (
	own      = "laneward-0123456789abcdef0123456789abcdef01234567"
	stranger = "sk-madeUp0123456789stranger"
)

func basic(login string) string { return "Basic " + base64.StdEncoding.EncodeToString([]byte(login)) }

func TestHeaders(t *testing.T) {
	for line, foreign := range map[string]bool{
		"Authorization: Bearer " + own:                                  false,
		"Authorization: Token token=\"" + own + "\"":                    false,
		"Authorization: Basic " + own:                                   false,
		"Authorization: " + basic("continuous-integration@a.test:"+own): false,
		"Authorization: " + basic(own+":x-oauth-basic"):                 false,
		"Authorization: " + basic(own):                                  false,
		"Authorization: ":                                               false,
		"X-Api-Key: " + own:                                             false,
		"Cookie: a=" + own + "; b=":                                     false,
		"Sec-WebSocket-Protocol: graphql-transport-ws, api-key." + own:  false,
		"Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==":                   false,
		"Idempotency-Key: " + stranger:                                  false,
		"X-Atlassian-Token: no-check":                                   false,
		"X-Request-Id: " + stranger:                                     false,
		"Proxy-Authorization: " + basic("me:pw"):                        false,

		"Authorization: Bearer " + stranger:                 true,
		"Authorization: Bearer short":                       true,
		"Authorization: Bearer " + stranger + ", " + own:    true,
		"Authorization: " + basic("them:pw"):                true,
		"Authorization: " + basic("them:pw") + " " + own:    true,
		"Authorization: basic\t" + basic("a:b")[6:] + own:   true,
		"Authorization: " + basic("them:pw:"+own):           true,
		"Authorization: " + basic(stranger+":"+own):         true,
		"Authorization: " + basic(own+":"+stranger):         true,
		"X-Api-Key: " + stranger:                            true,
		"x_api_key: " + stranger:                            true,
		"Private-Token: " + stranger:                        true,
		"Cookie: a=" + own + "; session=1":                  true,
		"Sec-WebSocket-Protocol: chat, api-key." + stranger: true,
	} {
		name, value, _ := strings.Cut(line, ": ")
		r := &http.Request{URL: &url.URL{}, Header: http.Header{}}
		r.Header.Add(name, "") // every value of a repeated header counts
		r.Header.Add(name, value)
		place := Placeholders{own}.Foreign(r)
		if (place != "") != foreign || strings.Contains(place, stranger) {
			t.Errorf("%s: got %q", line, place)
		}
	}
}

func TestQueries(t *testing.T) {
	for query, foreign := range map[string]bool{
		"beta=true":                    false,
		"key=PROJ-123":                 false,
		"key=projects/alpha/readme.md": false,
		"sort_key=" + stranger:         false,
		"pageToken=" + stranger:        false,
		"key=" + own:                   false,
		"key=" + stranger:              true,
		"a=%zz;api_key=" + stranger:    true,
		"access%5Ftoken=" + stranger:   true,
		"X-Amz-Signature=" + stranger:  true,
	} {
		place := Placeholders{own}.Foreign(&http.Request{URL: &url.URL{RawQuery: query}})
		if (place == "the query") != foreign {
			t.Errorf("%s: got %q", query, place)
		}
	}
}

func TestOnlyCookiesThatWouldPassAreKept(t *testing.T) {
	reply := http.Header{"Set-Cookie": {"balancer=7; Path=/", "login=" + own + "; Secure", "old=; Max-Age=0"}}
	Placeholders{own}.DropForeignCookies(reply)
	if want := []string{"login=" + own + "; Secure", "old=; Max-Age=0"}; !slices.Equal(reply["Set-Cookie"], want) {
		t.Errorf("got %q", reply)
	}
}
