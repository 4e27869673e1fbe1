package agent

import (
	"encoding/json"
	"maps"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// An outputRule says what some of an agent's JSON lines mean. Of a list of rules, the first that matches applies.
type outputRule struct {
	// when holds, by path, the string or number that the event must have there.
	// true asks for any value that is set, and false for none.
	when object

	// These are templates, in which {a.b|c} stands for the event's value at a.b or, if it has none, at c.
	message, fragment, step, problem, session, cost, sessionCost string

	gaveUp, recovered bool
	// then are further rules for the event. If each is the path of a list, they apply once for each item, which they call "it".
	each string
	then []outputRule
}

// readOutputRules returns a reader that replaces dst.
func readOutputRules(dst *[]outputRule) reader {
	return func(n *jsondoc.Node) error {
		if !n.IsList() {
			return n.MustBe("a list of rules").Hint(`write it as [{"if": {"type": "text"}, "message": "{text}"}]`)
		}
		*dst = make([]outputRule, len(n.Children))
		for i, item := range n.Children {
			if err := (*dst)[i].read(item); err != nil {
				return err
			}
		}
		return nil
	}
}

func (r *outputRule) read(n *jsondoc.Node) error {
	r.when = object{}
	err := readFields(n, map[string]reader{
		"if":           func(n *jsondoc.Node) error { return readMembers(n, r.readCondition) },
		"message":      readString(&r.message),
		"fragment":     readString(&r.fragment),
		"step":         readString(&r.step),
		"problem":      readString(&r.problem),
		"session":      readString(&r.session),
		"cost":         readString(&r.cost),
		"session_cost": readString(&r.sessionCost),
		"gave_up":      readBool(&r.gaveUp),
		"recovered":    readBool(&r.recovered),
		"each":         readString(&r.each, notEmpty),
		"then":         readOutputRules(&r.then),
	})
	if err == nil && r.each != "" && len(r.then) == 0 {
		return n.Errorf(`"each" needs rules under "then"`)
	}
	return err
}

func (r *outputRule) readCondition(n *jsondoc.Node) error {
	if n.Scalar == nil {
		return n.MustBe("a string, a number, true or false").Hint(`name a value within an object as "a.b"`)
	}
	r.when[n.Name] = n.Scalar
	return nil
}

// An event is one JSON line of an agent.
type event object

// applyRules applies the first of the rules that matches e.
func applyRules(rules []outputRule, e event, out *printer) {
	for _, rule := range rules {
		if rule.matches(e) {
			rule.apply(e, out)
			return
		}
	}
}

func (r *outputRule) matches(e event) bool {
	for path, want := range r.when {
		got := e.at(path)
		if wantSet, isBool := want.(bool); isBool {
			if isSet(got) != wantSet {
				return false
			}
		} else if got != want { // want is a string or a number, so this cannot panic
			return false
		}
	}
	return true
}

func (r *outputRule) apply(e event, out *printer) {
	out.record(func(o *Outcome) {
		o.setSession(e.fill(r.session, asIs))
		o.addCost(e.fill(r.cost, asIs))
		o.setSessionCost(e.fill(r.sessionCost, asIs))
		if r.gaveUp {
			o.GaveUp, o.Recovered = true, false
		} else if r.recovered && o.GaveUp {
			o.GaveUp, o.Recovered = false, true
		}
	})
	if r.fragment != "" {
		out.fragment(e.fill(r.fragment, asIs))
	}
	if r.message != "" {
		out.message(e.fill(r.message, asIs))
	}
	if r.step != "" {
		out.step(e.fill(r.step, trimWorktree))
	}
	if r.problem != "" {
		out.problem(e.fill(r.problem, trimWorktree))
	}
	if r.each == "" {
		applyRules(r.then, e, out)
		return
	}
	items, _ := e.at(r.each).([]any)
	withItem := maps.Clone(e)
	for _, item := range items {
		withItem["it"] = item
		applyRules(r.then, withItem, out)
	}
}

// at returns the value at a dotted path, in which a number picks an item of a list. It returns nil if there is none.
func (e event) at(path string) any {
	var value any = object(e)
	for name := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case object:
			value = parent[name]
		case []any:
			i, err := strconv.Atoi(name)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			value = parent[i]
		default:
			return nil
		}
	}
	return value
}

var pathsPattern = lazyregexp.New(`\{[^{}\s]+\}`)

// fill replaces each {PATH|PATH...} in template with the first of those values that has text, passed through shorten.
func (e event) fill(template string, shorten func(string) string) string {
	if template == "" {
		return ""
	}
	return pathsPattern.ReplaceAllStringFunc(template, func(match string) string {
		for path := range strings.SplitSeq(strings.Trim(match, "{}"), "|") {
			if text := textOf(e.at(path)); text != "" {
				return shorten(text)
			}
		}
		return ""
	})
}

func asIs(text string) string { return text }

// trimWorktree makes a path inside the lane's worktree relative to it.
func trimWorktree(path string) string { return strings.TrimPrefix(path, layout.Worktree+"/") }

// textOf returns a string or a number as text, and those in a list joined. Other values have no text.
func textOf(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case json.Number:
		return value.String()
	case []any:
		var texts []string
		for _, item := range value {
			if text := textOf(item); text != "" {
				texts = append(texts, text)
			}
		}
		return strings.Join(texts, "; ")
	}
	return ""
}

// isSet reports whether value is anything but null, false, zero or empty.
func isSet(value any) bool {
	switch value := value.(type) {
	case bool:
		return value
	case string:
		return value != ""
	case json.Number:
		number, _ := value.Float64() // one that is out of range gives an infinity
		return number != 0
	case []any:
		return len(value) > 0
	case object:
		return len(value) > 0
	}
	return false
}
