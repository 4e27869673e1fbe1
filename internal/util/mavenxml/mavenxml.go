// Package mavenxml parses XML as Maven reads its pom.xml and settings.xml. Call Unmarshal.
package mavenxml

import (
	"bytes"
	"encoding/xml"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Unmarshal is xml.Unmarshal, but it knows HTML's entities, and drops the white space around values.
//
// A byte order mark selects the encoding. Other text that is not UTF-8 is read as
// Latin-1, whatever it declares, which is right for ids, versions and URLs.
func Unmarshal(data []byte, into any) error {
	var withoutMark encoding.Encoding = charmap.ISO8859_1
	if utf8.Valid(data) {
		withoutMark = encoding.Nop
	}
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(withoutMark.NewDecoder())))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	return xml.NewTokenDecoder(trimmer{decoder}).Decode(into)
}

// A trimmer drops the white space around each piece of text.
type trimmer struct{ from *xml.Decoder }

func (t trimmer) Token() (xml.Token, error) {
	token, err := t.from.Token()
	if text, ok := token.(xml.CharData); ok {
		token = xml.CharData(bytes.TrimSpace(text))
	}
	return token, err
}
