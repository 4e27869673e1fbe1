package meter

// A usage holds the figures of a reply as the APIs give them. All are cumulative.
type usage struct {
	input, output, total int64
	cachedWithin         int64 // is part of input
	// These come on top of input.
	cacheRead, cacheWritten, toolPrompts int64
	// thoughts come on top of output.
	thoughts int64
	// isOpenAIs says that the figures have a field that only OpenAI's formats do.
	isOpenAIs bool
}

// set stores a field of a usage object, and reports whether it is one that counts.
func (u *usage) set(name []byte, v value) bool {
	var field *int64
	switch string(name) {
	case "input_tokens", "prompt_tokens", "promptTokenCount", "inputTokenCount":
		field = &u.input
	case "output_tokens", "completion_tokens", "candidatesTokenCount", "outputTokenCount":
		field = &u.output
	case "total_tokens", "totalTokenCount":
		field = &u.total
	case "input_tokens_details/cached_tokens", "prompt_tokens_details/cached_tokens", "cachedContentTokenCount":
		field = &u.cachedWithin
	case "cache_read_input_tokens", "cacheReadInputTokenCount":
		field = &u.cacheRead
	case "cache_creation_input_tokens", "cacheWriteInputTokenCount":
		field = &u.cacheWritten
	case "toolUsePromptTokenCount":
		field = &u.toolPrompts
	case "thoughtsTokenCount":
		field = &u.thoughts
	default:
		return false
	}
	*field = max(*field, figure(v.start))
	u.isOpenAIs = u.isOpenAIs || string(name) == "prompt_tokens" || field == &u.cachedWithin
	return true
}

// update takes in later figures of the same turn, which may leave some out.
func (u *usage) update(later usage) {
	u.input = max(u.input, later.input)
	u.output = max(u.output, later.output)
	u.total = max(u.total, later.total)
	u.cachedWithin = max(u.cachedWithin, later.cachedWithin)
	u.cacheRead = max(u.cacheRead, later.cacheRead)
	u.cacheWritten = max(u.cacheWritten, later.cacheWritten)
	u.toolPrompts = max(u.toolPrompts, later.toolPrompts)
	u.thoughts = max(u.thoughts, later.thoughts)
	u.isOpenAIs = u.isOpenAIs || later.isOpenAIs
}

func (u *usage) tokens() Tokens {
	t := Tokens{Input: u.input + u.toolPrompts, Output: u.output + u.thoughts}
	// A gateway that serves Claude in OpenAI's format gives Anthropic's fields too, but has
	// already added them to the input. Its total then leaves no room for them. In Anthropic's
	// format a total proves nothing: LiteLLM adds one that leaves the cache out.
	withCache := t.Input + u.cacheRead + u.cacheWritten
	if !u.isOpenAIs || u.total == 0 || withCache+t.Output <= u.total {
		t.Input = withCache
	}
	// Some APIs in OpenAI's format count reasoning in the total alone.
	if t.Input > 0 {
		t.Output = max(t.Output, u.total-t.Input)
	}
	t.Cached = min(max(u.cachedWithin, u.cacheRead), t.Input)
	return t
}
