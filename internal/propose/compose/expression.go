package compose

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// An evaluator fills in a workflow's ${{ ... }}. It knows names, literals and "a || b", and nothing else.
type evaluator struct {
	values map[string]string // by a name such as "matrix.db.image" or "env.PGUSER"
	unset  []string          // the expressions that had no value
}

var (
	expression = lazyregexp.New(`(?s)\$\{\{.*?\}\}`)
	literal    = lazyregexp.New(`^(?:'([^']*)'|([\d.]+))$`)
	reference  = lazyregexp.New(`^[\w.-]+$`)
	// dotted turns ports['5432'] and ports[5432] into ports.5432.
	dotted = strings.NewReplacer("['", ".", "']", "", "[", ".", "]", "")
)

func (e *evaluator) expand(text string) string {
	size := 0
	return expression.ReplaceAllStringFunc(text, func(written string) string {
		inside := strings.TrimSpace(written[len("${{") : len(written)-len("}}")])
		value := e.evaluate(inside)
		size += len(value)
		if !isKnown(value) || size > maxValueBytes {
			e.unset = append(e.unset, inside)
			return unknown
		}
		return value
	})
}

// evaluate returns the first alternative that has a value.
func (e *evaluator) evaluate(text string) string {
	result := unknown
	for term := range strings.SplitSeq(text, "||") {
		term = strings.TrimSpace(term)
		if parts := literal.FindStringSubmatch(term); parts != nil {
			return parts[1] + parts[2]
		}
		name := dotted.Replace(term)
		if !reference.MatchString(name) {
			return unknown
		}
		value, ok := e.values[name]
		if ok && value != "" {
			return value
		}
		if ok {
			result = ""
		}
	}
	return result
}

// env fills in a mapping of variables. In a workflow, a name without a value is empty.
func (e *evaluator) env(written variables) map[string]string {
	env := map[string]string{}
	for name, value := range written {
		env[name] = e.expand(*cmp.Or(value, new(string)))
	}
	return env
}

// setEnv is env, and lets later expressions refer to the variables.
func (e *evaluator) setEnv(written variables) map[string]string {
	env := e.env(written)
	for name, value := range env {
		e.values["env."+name] = value
	}
	return env
}

// setPorts lets later expressions refer to a service's ports. One that GitHub would pick keeps its number.
func (e *evaluator) setPorts(s Service) {
	for _, port := range s.Ports {
		name := fmt.Sprintf("job.services.%s.ports.%d", s.Name, port.Inside)
		e.values[name] = strconv.Itoa(cmp.Or(port.Published, port.Inside))
	}
}

// A strategy holds a job's matrix, unless an expression computes that.
type strategy struct{ matrix map[string]yaml.Node }

func (s *strategy) UnmarshalYAML(node *yaml.Node) error {
	var written struct{ Matrix yaml.Node }
	if node.Kind != yaml.MappingNode {
		return nil
	}
	err := node.Decode(&written)
	s.matrix = mappingOf(written.Matrix)
	return err
}

// firstCombination returns the first value of each of the matrix's names, as "matrix.NAME".
// A name that only "include" has gets the first value that it has there.
func (s strategy) firstCombination() map[string]string {
	values := map[string]string{}
	for name, list := range s.matrix {
		if items := listOf(list); len(items) > 0 && name != "include" && name != "exclude" {
			flatten("matrix."+name, items[0], values)
		}
	}
	for _, item := range listOf(s.matrix["include"]) {
		flatten("matrix", item, values)
	}
	return values
}

// flatten adds the single values in node under dotted names, unless a name is taken.
func flatten(name string, node yaml.Node, values map[string]string) {
	var text string
	if _, taken := values[name]; !taken && node.Decode(&text) == nil {
		values[name] = text
		if expression.MatchString(text) {
			values[name] = unknown
		}
	}
	for key, value := range mappingOf(node) {
		flatten(name+"."+key, value, values)
	}
}

// mappingOf returns nil if node is anything but a mapping.
func mappingOf(node yaml.Node) map[string]yaml.Node {
	var mapping map[string]yaml.Node
	if node.Decode(&mapping) != nil {
		return nil
	}
	return mapping
}

// listOf returns nil if node is anything but a list.
func listOf(node yaml.Node) []yaml.Node {
	var list []yaml.Node
	if node.Decode(&list) != nil {
		return nil
	}
	return list
}
