package secrets

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// minKnownLength is the length of the shortest value that Known looks for. A shorter one would match by chance.
const minKnownLength = 6

// Known is a set of secret values to look for. The zero value is empty. It finds a
// value as it is, JSON-escaped or URL-escaped. It does not find one that is split,
// hashed or encoded in another way.
type Known struct {
	values []knownValue // longest first, so that Redact leaves no part of a value that contains another
}

type knownValue struct{ name, text string }

// Add adds a value that is certainly a secret.
func (k *Known) Add(name, value string) {
	if value = strings.TrimSpace(value); len(value) < minKnownLength {
		return
	}
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)                          // a string always encodes
	jsonEscaped := quoted.String()[1 : quoted.Len()-2] // without the quotes and the final newline
	for _, text := range []string{value, jsonEscaped, url.QueryEscape(value)} {
		v := knownValue{name, text}
		if !slices.Contains(k.values, v) {
			k.values = append(k.values, v)
		}
	}
	slices.SortFunc(k.values, func(a, b knownValue) int {
		return cmp.Or(len(b.text)-len(a.text), strings.Compare(a.text, b.text), strings.Compare(a.name, b.name))
	})
}

var (
	commonPassword = lazyregexp.New(`^[a-z]{0,10}$`) // such as "password" or "postgres"
	longWord       = lazyregexp.New(`[\w-]{12,}`)
)

// AddVariable adds the parts of a variable that are probably secret: the password of
// a URL, and the whole value if the name suggests a secret or the value looks generated.
func (k *Known) AddVariable(name, value string) {
	if u, err := url.Parse(value); err == nil && u.User != nil {
		if password, _ := u.User.Password(); !commonPassword.MatchString(password) {
			k.Add(name, password)
		}
	}
	if isHarmless("", value) || commonPassword.MatchString(value) || strings.HasPrefix(value, maskPrefix) {
		return
	}
	if looksGenerated(value) || isSensitiveName(name) {
		k.Add(name, value)
	}
}

// looksGenerated reports whether value has a long word that mixes letters and digits.
func looksGenerated(value string) bool {
	return slices.ContainsFunc(longWord.FindAllString(value, -1), func(word string) bool {
		return strings.ContainsAny(word, digits) && !consistsOf(word, digits+"-_")
	})
}

// AddEnviron calls AddVariable for the variables of environ whose names end in TOKEN, API_KEY and the like.
func (k *Known) AddEnviron(environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		upper := strings.ToUpper(name)
		holdsPath := hasAnySuffix(upper, []string{"ASKPASS", "SOCK"})
		if hasAnySuffix(upper, blockedSuffixes) && !holdsPath {
			k.AddVariable(name, value)
		}
	}
}

// assignment matches NAME=VALUE, NAME: VALUE and "NAME": "VALUE", as settings files of most formats have them.
var assignment = lazyregexp.New(`([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"',]+)`)

// AddFile adds a private file of any format under its name: its whole content, and the
// values in it that are probably secret.
func (k *Known) AddFile(name string, content []byte) {
	const minSize, maxSize, maxValues = 16, 256 << 10, 200
	if len(content) < minSize || len(content) > maxSize {
		return
	}
	k.Add(name, string(content))
	var found Known
	for _, match := range assignment.FindAllSubmatch(content, maxValues) {
		if v := (Var{Name: string(match[1]), Value: string(match[2])}); LooksReal(v) {
			found.AddVariable(v.Name, v.Value)
		}
	}
	for _, v := range found.values {
		k.Add(name, v.text)
	}
}

// Names returns the names under which values were added, sorted.
func (k *Known) Names() (names []string) {
	for _, v := range k.values {
		names = append(names, v.name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Forget removes the values that were added under these names.
func (k *Known) Forget(names ...string) {
	k.values = slices.DeleteFunc(k.values, func(v knownValue) bool { return slices.Contains(names, v.name) })
}

// FindIn returns the names of the secrets whose values occur in r.
func (k *Known) FindIn(r io.Reader) (names []string, err error) {
	if len(k.values) == 0 {
		return nil, nil
	}
	var window bytes.Buffer
	for {
		_, err := io.CopyN(&window, r, 1<<20)
		for _, v := range k.values {
			if !slices.Contains(names, v.name) && bytes.Contains(window.Bytes(), []byte(v.text)) {
				names = append(names, v.name)
			}
		}
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		if err != nil {
			return nil, err
		}
		// A value may span two reads, so keep as many bytes as the longest one has.
		window.Next(max(0, window.Len()-len(k.values[0].text)))
	}
}

// Redact returns text with each known value replaced by Redacted.
func (k *Known) Redact(text string) string {
	for _, v := range k.values {
		text = strings.ReplaceAll(text, v.text, Redacted)
	}
	return text
}
