package tools

import (
	"reflect"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestParseArguments(t *testing.T) {
	got, err := ParseArguments(curlRequest(), []string{"url=a.test/?x=1", "method=post", `headers={"A": "b"}`, "data=12", "follow_redirects=False"})
	want := Arguments{"url": "a.test/?x=1", "method": "POST", "headers": object{"A": "b"}, "data": "12", "follow_redirects": false, "timeout": 30.0}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for words, want := range map[string]string{
		"":                           "curl_request needs url",
		"a.test":                     "is not KEY=VALUE",
		"url=a url=b":                "url is given twice",
		"URL=a":                      `no argument "URL"`,
		"url=a method=TRACE":         "one of GET, POST",
		"url=a timeout=0":            "from 1 to 120",
		"url=a timeout=1.5":          "a whole number",
		"url=a timeout=1e99":         "a whole number",
		"url=a follow_redirects=yes": "true or false",
		"url=a headers=A:b":          "a JSON object",
	} {
		_, err := ParseArguments(curlRequest(), strings.Fields(words))
		if !fault.IsInput(err) {
			t.Fatalf("%s: got %v", words, err)
		}
		contains(t, err.Error()+fault.HintOf(err), want, "[timeout=30]")
	}
}
