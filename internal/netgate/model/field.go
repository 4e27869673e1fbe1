package model

import (
	"slices"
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
	objectType                 // says what the object around it is
	toolList                   // tools, and nothing else
	tool                       // tools, or words such as "auto"
	source                     // one of the API's sources, or a string that is not an address
	modelName                  // refused if it names a model that searches by itself
	searchLimit                // may be one of the API's toolLimits or routeLimits
	searchSetup                // holds the routeLimits of a search
	resultID                   // the id of an earlier search result, where the API would take a URL too
)

// fields holds the fields that have a role, by their folded names.
type fields map[string]field

type field struct {
	name string
	role role
}

func index(names map[role][]string) fields {
	all := fields{}
	for role, list := range names {
		for _, name := range list {
			all[fold(name)] = field{name, role}
		}
	}
	return all
}

// roleOf returns the role of a field. One that the API does not list gets its role from the end
// of its name, so "callback_url" is an address, "hosted_tools" holds tools and "input_schema" is
// opaque. It is an error to spell a listed field in another way, since the vendor may or may
// not take it for that field.
func (f fields) roleOf(name string) (role, error) {
	folded := fold(name)
	listed, ok := f[folded]
	switch {
	case ok && listed.name != name:
		return 0, unreadable("the request spells the field " + listed.name + " in another way")
	case ok:
		return listed.role, nil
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
	singular := strings.TrimSuffix(folded, "s")
	return slices.ContainsFunc(addressEndings, func(ending string) bool { return strings.HasSuffix(singular, ending) })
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
