package mavenxml

import (
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestUnmarshal(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?><a><b>sø</b></a>`)
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"white space": "<a xmlns='urn:x'>\r\n<b>\r\n\tsø <!-- why -->\r\n</b></a>",
		"an entity":   "<a><b>s&oslash;</b></a>",
		"Latin-1":     "<?xml version='1.0' encoding='ISO-8859-1'?><a><b>s\xf8</b></a>",
		"a BOM":       "\ufeff<?xml version='1.0'?><a><b>sø</b></a>",
		"UTF-16":      utf16,
	} {
		var got struct {
			B string `xml:"b"`
		}
		if err := Unmarshal([]byte(text), &got); err != nil || got.B != "sø" {
			t.Errorf("%s: got %q, %v", name, got.B, err)
		}
	}
	for _, broken := range []string{"", "<a><b></a>", "<a>"} {
		if Unmarshal([]byte(broken), &struct{}{}) == nil {
			t.Errorf("%q was accepted", broken)
		}
	}
}
