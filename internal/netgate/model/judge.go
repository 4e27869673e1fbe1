package model

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var (
	dateSuffix = lazyregexp.New(`_\d{8}$`)
	// searchModel matches "search" as a word of a model's name, or of the model that was fine-tuned.
	searchModel = lazyregexp.New(`(?i)^(ft:)?([^:]*[^a-z:])?search`)
	// gatewayModel matches the names by which a gateway adds a search or stored settings, picks a
	// model that searches, or takes an address. It also matches a name that was too long to read.
	gatewayModel = lazyregexp.New(`(?i):online|@preset/|(^|[/,. ])(sonar|compound)|,.*search|://|…$`)
	// mayBeURL also matches what only a lenient parser takes for one: "https:host", or a URL after blanks.
	mayBeURL     = lazyregexp.New(`://|^[\x00-\x20]|^[A-Za-z][A-Za-z0-9+.\s-]*:`)
	searchResult = lazyregexp.New(`^turn\d+[a-z_]+\d+$`)
)

func hasAny(settings, wanted []setting) bool {
	return slices.ContainsFunc(settings, func(s setting) bool { return slices.Contains(wanted, s) })
}

// judgeRequest judges the JSON body of a request.
func (t Terms) judgeRequest(to route, body []byte) error {
	if to.unwrap != nil {
		var err error
		if body, err = to.unwrap(body); err != nil {
			return err
		}
	}
	w := &walker{api: t.API, searches: to.search}
	top, err := w.walk(body)
	switch {
	case err != nil:
		return err
	case to.search && !hasAny(top.group, t.API.routeLimits):
		return liveSearch()
	case w.searches && !t.Search:
		return searchIsOff()
	case t.API.check != nil:
		return t.API.check(top)
	}
	return nil
}

// judgeMessage judges a WebSocket message.
func (t Terms) judgeMessage(message []byte) error {
	w := &walker{api: t.API}
	top, err := w.walk(message)
	switch {
	case err != nil:
		return err
	case !slices.Contains(t.API.messages, top.typeName):
		return denied("the WebSocket message " + shortName(top.typeName) + " is not part of a model turn")
	case w.searches && !t.Search:
		return searchIsOff()
	}
	return nil
}

func liveSearch() *Refusal {
	return denied("a web search that is not limited to the vendor's index could open any page")
}

// judgeScalar judges a string, a number, a boolean or null, and notes in parent what it says of that.
func (w *walker) judgeScalar(f field, raw jsontext.Value, parent *object) error {
	if raw.Kind() == 'n' {
		return nil
	}
	refused := false
	switch f.role {
	case forbidden, toolList:
		refused = raw.Kind() != 'f'
	case labels:
		refused = raw.Kind() == '"' && w.json.StackDepth() == 1 // a gateway would read the string as JSON
	case address, addressHolder:
		if raw.Kind() == '"' && string(raw) != `""` && !isDataURL(raw) {
			parent.address = f.name
		}
	case source:
		if mayBeURL.MatchString(word(raw)) && !isDataURL(raw) {
			parent.address = f.name
		}
	case objectType:
		parent.typeName = word(raw)
	case modelName, modelList:
		refused = reachesOutByItself(word(raw))
	case noted:
		parent.noted = append(parent.noted, setting{f.name, string(raw[:min(len(raw), maxWord)])})
	case resultID:
		refused = !searchResult.MatchString(word(raw))
	default:
	}
	if refused {
		return reachesOut("field", f.name)
	}
	return nil
}

// judgeObject judges an object that has been read, and is the value of a field with the role as.
func (w *walker) judgeObject(as role, o object) error {
	if as == tool || as == toolList && !w.api.toolsByKey {
		if err := w.judgeTool(o); err != nil {
			return err
		}
	}
	begins := func(prefix string) bool { return strings.HasPrefix(o.typeName, prefix) }
	switch {
	case as == source && !slices.Contains(w.api.sources, o.typeName):
		return reachesOut("source", o.typeName)
	case slices.ContainsFunc(w.api.refusedTypes, begins):
		return reachesOut("block", o.typeName)
	case o.address != "" && !slices.Contains(w.api.quotingTypes, o.typeName):
		return reachesOut("field", o.address)
	}
	return nil
}

func (w *walker) judgeTool(o object) error {
	name := o.typeName
	if date := dateSuffix.FindStringIndex(name); date != nil && date[0] > 0 {
		name = name[:date[0]]
	}
	switch {
	case slices.Contains(w.api.tools, name):
		return nil
	case !slices.Contains(w.api.searchTools, name):
		return reachesOut("tool", o.typeName)
	case len(w.api.toolLimits) > 0 && !hasAny(o.noted, w.api.toolLimits):
		return liveSearch()
	}
	w.searches = true
	return nil
}

// judgeToolKey judges a key of a tool, in an API whose tools have no type.
func (w *walker) judgeToolKey(name string) error {
	switch {
	case slices.Contains(w.api.tools, name):
		return nil
	case slices.Contains(w.api.searchTools, name):
		w.searches = true
		return nil
	}
	return reachesOut("tool", name)
}

// reachesOutByItself reports whether the name of a model is enough to make a turn reach the web.
func reachesOutByItself(model string) bool {
	return searchModel.MatchString(model) || gatewayModel.MatchString(model)
}

// isDataURL reports whether a JSON string is a data: URL, which holds its content and names no host.
func isDataURL(raw jsontext.Value) bool {
	rest, ok := strings.CutPrefix(word(raw), "data:")
	return ok && !strings.HasPrefix(rest, "/")
}
