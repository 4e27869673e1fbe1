package testfiles

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/laneward/laneward/internal/util/textfile"
)

// packageTestKeys are the members of a package.json that are about tests.
var packageTestKeys = []string{"scripts", "wireit", "config", "jest", "mocha", "ava", "tap", "nyc", "c8", "xo", "standard", "eslintConfig", "workspaces"}

// A member is one name and value at the top of a JSON object.
type member struct {
	name  string
	value any
	// text is as it was written, with the space before it.
	text []byte
}

// members takes an object apart. An empty text has none.
func members(text []byte) (all []member, ok bool) {
	text = textfile.TrimBOM(text)
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') || !json.Valid(text) {
		return nil, len(text) == 0
	}
	for start := decoder.InputOffset(); decoder.More(); start = decoder.InputOffset() {
		name, _ := decoder.Token() // the text is valid, so neither fails
		m := member{name: name.(string)}
		_ = decoder.Decode(&m.value)
		m.text = text[start:decoder.InputOffset()]
		if before, after, found := bytes.Cut(m.text, []byte(",")); found && len(bytes.TrimSpace(before)) == 0 {
			m.text = after
		}
		all = append(all, m)
	}
	return all, true
}

// mergePackageJSON keeps each member's text, since the order within "exports" decides which file Node loads.
func mergePackageJSON(base, edited []byte) (merged []byte, counts bool) {
	was, baseParses := members(base)
	is, editParses := members(edited)
	if !baseParses || !editParses {
		return nil, true
	}
	for _, key := range packageTestKeys {
		old, now := last(was, key), last(is, key)
		if reflect.DeepEqual(old.value, now.value) || key == "workspaces" && grew(old.value, now.value) {
			continue
		}
		counts = true
		place := slices.IndexFunc(is, func(m member) bool { return m.name == key })
		is = slices.DeleteFunc(is, func(m member) bool { return m.name == key })
		if place < 0 {
			place = len(is)
		}
		if old.text != nil {
			is = slices.Insert(is, place, old)
		}
	}
	var texts [][]byte
	for _, m := range is {
		texts = append(texts, m.text)
	}
	return slices.Concat([]byte("{"), bytes.Join(texts, []byte(",")), []byte("\n}\n")), counts
}

// last returns the member of that name that a reader goes by.
func last(all []member, name string) (found member) {
	for _, m := range all {
		if m.name == name {
			found = m
		}
	}
	return found
}
