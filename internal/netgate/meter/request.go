package meter

// A Request takes the JSON of a call or of a WebSocket message, in any number of writes, and
// keeps the little that the meter needs of it. The zero value is ready for use.
type Request struct {
	scanner scanner
	size    int64

	kind, stream, model string
	maxOutput           int64
	// continues says that the API adds a context that it has stored to the input.
	continues bool
}

// Write never fails.
func (r *Request) Write(p []byte) (int, error) {
	r.scanner.visitor = r
	r.scanner.scan(p)
	r.size += int64(len(p))
	return len(p), nil
}

func (r *Request) value(path []byte, v value) {
	switch string(path) {
	case "/type":
		r.kind = v.String()
	case "/stream_id":
		r.stream = v.String()
	case "/model":
		r.model = modelName(v.String())
	case "/max_tokens", "/max_output_tokens", "/max_completion_tokens", "/generationConfig/maxOutputTokens":
		r.maxOutput = max(r.maxOutput, figure(v.start))
	case "/previous_response_id", "/conversation", "/conversation/id", "/cachedContent", "/cached_content":
		r.continues = true
	}
}

func (r *Request) closed([]byte) {}
