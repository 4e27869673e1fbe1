package meter

import "bytes"

// An event is what the meter keeps of one JSON object from an API: a piece of a stream, or
// a whole reply. The APIs' fields do not clash, so one reader serves them all, whichever
// a gateway chooses to answer in.
type event struct {
	kind   string // its "type"
	stream string // tells apart the turns that share a WebSocket
	model  string
	// text is how many bytes of the model's output it holds.
	text int64

	hasUsage bool
	usage    usage
	// steps are Anthropic's iterations, by model. The turn's own model may be "".
	steps map[string]Tokens

	isFailure bool
	failure   failure
}

// endsTurn reports whether e is the last event of a turn on a WebSocket.
func (e *event) endsTurn() bool {
	switch e.kind {
	case "response.completed", "response.incomplete", "response.cancelled", "response.done":
		return true
	}
	return e.isFailure
}

// An eventReader makes events of JSON. A field counts only at its exact path, so nothing
// that the model writes or that the API echoes can pass for a figure.
type eventReader struct {
	scanner
	emit func(*event)

	event     event
	step      usage // the iteration that is being read
	stepModel string
}

func newEventReader(emit func(*event)) *eventReader {
	r := &eventReader{emit: emit}
	r.visitor = r
	return r
}

// reset drops an event that is not complete, but for the output in it.
func (r *eventReader) reset() {
	text := r.event.text
	if r.inString && r.depth > 0 && holdsOutput(r.path) {
		text += r.current.size
	}
	r.scanner.reset()
	r.event, r.step, r.stepModel = event{}, usage{}, ""
	if text > 0 {
		r.emit(&event{text: text})
	}
}

// holdsOutput reports whether the value at path was generated. Encrypted reasoning stands in
// for the reasoning that the API does not show.
func holdsOutput(path []byte) bool {
	_, ok := under(path, "/delta", "/content_block/", "/content/", "/output/", "/item/encrypted_content",
		"/choices/delta/", "/choices/message/", "/choices/text", "/candidates/content/")
	return ok && !bytes.HasSuffix(path, []byte("/type")) && !bytes.HasSuffix(path, []byte("/role"))
}

func inUsage(path []byte) (name []byte, ok bool) {
	return under(path, "/usage/", "/message/usage/", "/response/usage/", "/usageMetadata/", "/amazon-bedrock-invocationMetrics/")
}

func (r *eventReader) value(path []byte, v value) {
	e := &r.event
	switch string(path) {
	case "/type":
		e.kind = v.String()
		return
	case "/stream_id":
		e.stream = v.String()
		return
	case "/model", "/modelVersion", "/message/model", "/response/model":
		e.model = modelName(v.String())
		return
	}
	if holdsOutput(path) {
		e.text += v.size
	} else if name, ok := inUsage(path); ok {
		r.usageValue(name, v)
	} else if e.failure.set(path, v) {
		e.isFailure = true
	}
}

func (r *eventReader) usageValue(name []byte, v value) {
	ofStep, inStep := under(name, "iterations/")
	switch {
	case string(ofStep) == "model":
		r.stepModel = modelName(v.String())
	case inStep:
		r.step.set(ofStep, v)
	case r.event.usage.set(name, v):
		r.event.hasUsage = true
	}
}

func (r *eventReader) closed(path []byte) {
	e := &r.event
	if len(path) == 0 {
		e.isFailure = e.isFailure || e.kind == "error" || e.kind == "response.failed"
		r.emit(e)
		*e = event{}
		return
	}
	if name, _ := inUsage(path); string(name) == "iterations" {
		if e.steps == nil {
			e.steps = map[string]Tokens{}
		}
		addTo(e.steps, r.stepModel, r.step.tokens())
		r.step, r.stepModel = usage{}, ""
	}
}
