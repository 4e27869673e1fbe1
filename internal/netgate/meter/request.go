package meter

// maxAnswers is the most answers that any API gives to one request.
const maxAnswers = 128

// A Request takes the JSON of a call or of a WebSocket message, in any number of writes, and
// keeps the little that the meter needs of it. The zero value is ready for use.
type Request struct {
	scanner scanner
	size    int64

	kind, stream, model string
	// The model may write maxOutput tokens for each of its answers. Zero says that the request does not tell.
	maxOutput, answers int64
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
	case "/previous_response_id", "/conversation", "/conversation/id", "/cachedContent", "/cached_content":
		r.continues = true
	default:
		r.outputValue(path, v)
	}
}

// outputValue takes a value that may say how much the model can write.
func (r *Request) outputValue(path []byte, v value) {
	if inConfig, ok := under(path, "/generationConfig", "/generation_config"); ok { // Gemini's
		path = inConfig
	}
	switch string(path) {
	case "/max_tokens", "/max_output_tokens", "/max_completion_tokens", "/maxOutputTokens":
		r.maxOutput = max(r.maxOutput, figure(v.start))
	case "/n", "/candidateCount", "/candidate_count":
		r.answers = max(r.answers, min(figure(v.start), maxAnswers))
	}
}

func (r *Request) closed([]byte) {}
