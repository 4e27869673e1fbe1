package model

import (
	"strings"
	"unicode"
)

// A role says how the value of a field is judged.
type role int

const (
	structure      role = iota // part of the protocol: the fields within it are judged
	opaque                     // the lane's own data, which the API only shows to the model
	forbidden                  // refused, unless it is null, false or an empty list
	forbiddenAtTop             // forbidden as a field of the request itself; its name is too common to refuse deeper down
	address                    // refused, unless it is empty, a data: URL or in a quoting block
	addressHolder              // an address, or an object that is part of the protocol
	objectType                 // says what the object around it is
	toolList                   // tools, and nothing else
	tool                       // tools, or words such as "auto"
	source                     // one of the API's sources, or a string that is not an address
	modelName                  // refused if it names a model that searches by itself
	modelList                  // names of models, or objects that are part of the protocol
	noted                      // a scalar on which the judgement of the object around it depends
	notedGroup                 // an object whose noted fields the judgement of the request depends on
	labels                     // opaque, but that none of its own keys may be a setting of a gateway
	resultID                   // the id of an earlier search result, where the API would take a URL too
)

// fields holds the fields that have a role, by their folded names.
type fields map[string]field

type field struct {
	name string
	role role
	// alias is another spelling that the vendor is known to take for name, or "".
	alias string
}

func index(tables ...map[role][]string) fields {
	all := fields{}
	for _, names := range tables {
		for role, list := range names {
			for _, name := range list {
				all[fold(name)] = field{name: name, role: role}
			}
		}
	}
	return all
}

// withCamelCase lets each field be spelled "fileData" as well as "file_data", as the JSON of protocol buffers does.
func (f fields) withCamelCase() fields {
	for folded, listed := range f {
		words := strings.Split(listed.name, "_")
		for i := 1; i < len(words); i++ {
			words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
		}
		listed.alias = strings.Join(words, "")
		f[folded] = listed
	}
	return f
}

// roleOf returns the role of a field. One that the API does not list gets its role from the end
// of its name, so "callback_url" is an address, "hosted_tools" holds tools and "input_schema" is
// opaque. It is an error to spell a listed field in another way, since the vendor may or may
// not take it for that field.
func (f fields) roleOf(name string) (role, error) {
	folded := fold(name)
	listed, ok := f[folded]
	switch {
	case ok && name != listed.name && name != listed.alias:
		return 0, unreadable("the request spells the field " + listed.name + " in another way")
	case ok:
		return listed.role, nil
	case isGatewaySetting(folded):
		return forbidden, nil
	case folded == "fallbacks", folded == "models":
		return modelList, nil
	case folded == "metadata":
		return labels, nil
	case namesAddress(folded):
		return address, nil
	case strings.HasSuffix(folded, "tools"):
		return tool, nil
	case strings.HasSuffix(folded, "schema"), strings.HasSuffix(folded, "metadata"):
		return opaque, nil
	}
	return structure, nil
}

var addressEndings = []string{"url", "uri", "href", "endpoint", "webhook", "server", "connector", "connectorid"}

func namesAddress(folded string) bool {
	return hasEnding(strings.TrimSuffix(folded, "s"), addressEndings)
}

// fold returns what the spellings of a name have in common: its letters and digits, in lower case.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r)) // by way of upper case, "ſ" becomes "s"
	}, name)
}
