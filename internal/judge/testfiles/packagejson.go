package testfiles

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/textfile"
)

// packageTestKeys are the members of a package.json that configure tests.
var packageTestKeys = []string{"scripts", "wireit", "config", "jest", "mocha", "ava", "tap", "nyc", "c8", "xo", "standard", "eslintConfig", "workspaces"}

// A jsonMember is one top-level member of a JSON object.
type jsonMember struct {
	name   string
	value  any                 // decoded, for comparing
	syntax hujson.ObjectMember // as written, for putting the file together again
}

// mergePackageJSON is the merger for package.json. It keeps the text of each member
// and does not encode it again, because the order of the keys inside "exports"
// decides which file Node loads.
func mergePackageJSON(base, edited []byte) (merged []byte, testsEdited bool) {
	baseMembers, baseOK := parseMembers(base)
	members, editedOK := parseMembers(edited)
	if !baseOK || !editedOK {
		return nil, true
	}
	for _, key := range packageTestKeys {
		before, inBase := lastMember(baseMembers, key)
		after, _ := lastMember(members, key)
		if reflect.DeepEqual(before.value, after.value) || key == "workspaces" && onlyAddsItems(before.value, after.value) {
			continue
		}
		testsEdited = true
		hasKey := func(m jsonMember) bool { return m.name == key }
		index := slices.IndexFunc(members, hasKey)
		if index < 0 {
			index = len(members)
		}
		members = slices.DeleteFunc(members, hasKey)
		if inBase {
			members = slices.Insert(members, index, before)
		}
	}
	object := &hujson.Object{AfterExtra: hujson.Extra("\n")}
	for _, m := range members {
		object.Members = append(object.Members, m.syntax)
	}
	return hujson.Value{Value: object, AfterExtra: hujson.Extra("\n")}.Pack(), testsEdited
}

// parseMembers returns the members of a JSON object. An empty text has none.
func parseMembers(text []byte) (members []jsonMember, ok bool) {
	text = textfile.TrimBOM(text)
	// hujson alone would accept comments, which npm does not, and nesting of any depth.
	if !json.Valid(text) {
		return nil, len(text) == 0
	}
	root, err := hujson.Parse(text)
	object, isObject := root.Value.(*hujson.Object)
	if err != nil || !isObject {
		return nil, false
	}
	for _, syntax := range object.Members {
		syntax.Value.AfterExtra = nil // on the last member, hujson would write it with a trailing comma
		m := jsonMember{name: syntax.Name.Value.(hujson.Literal).String(), syntax: syntax}
		_ = json.Unmarshal(syntax.Value.Pack(), &m.value) // the text is valid
		members = append(members, m)
	}
	return members, true
}

// lastMember returns the last member with that name, which is the one that npm uses.
func lastMember(members []jsonMember, name string) (jsonMember, bool) {
	for _, m := range slices.Backward(members) {
		if m.name == name {
			return m, true
		}
	}
	return jsonMember{}, false
}
