package modelapi

import (
	"cmp"
	"net/http"
)

// anthropicError gives the body of the error that turn asks for.
func anthropicError(turn Turn) object {
	usual := map[int]string{400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 429: "rate_limit_error", 529: "overloaded_error"}
	return object{"type": "error", "error": object{
		"type": cmp.Or(turn.Code, usual[turn.Status], "api_error"), "message": cmp.Or(turn.Message, http.StatusText(turn.Status), "Overloaded"),
	}}
}

// messages gives the events of one reply of the Messages API.
func (s *Server) messages(r Request) reply {
	turn, id := s.next(r)
	if turn.Status != 0 && !turn.MidStream {
		return reply{turn: turn, failure: anthropicError(turn)}
	}
	// This API counts the tokens that it writes to its cache, and those that it reads there, apart from the rest.
	const written = 50
	usage := object{
		"input_tokens": PerReply.Input - PerReply.Cached - written, "cache_creation_input_tokens": written,
		"cache_read_input_tokens": PerReply.Cached, "output_tokens": 1,
	}
	events := []object{{"type": "message_start", "message": object{
		"id": "msg_" + id, "type": "message", "role": "assistant", "model": r.Model(), "content": []object{}, "usage": usage,
	}}}
	index, stop := 0, "end_turn"
	block := func(start, delta object) {
		events = append(events,
			object{"type": "content_block_start", "index": index, "content_block": start},
			object{"type": "content_block_delta", "index": index, "delta": delta},
			object{"type": "content_block_stop", "index": index})
		index++
	}
	if turn.Say != "" {
		block(object{"type": "text", "text": ""}, object{"type": "text_delta", "text": turn.Say})
	}
	if turn.MidStream {
		return reply{events: append(events, anthropicError(turn))}
	}
	for _, call := range turn.calls(r, claudeTools) {
		block(object{"type": "tool_use", "id": "toolu_" + call.name + id, "name": call.name, "input": object{}},
			object{"type": "input_json_delta", "partial_json": encode(call.input)})
		stop = "tool_use"
	}
	end := object{"type": "message_delta", "delta": object{"stop_reason": stop}, "usage": object{"output_tokens": PerReply.Output}}
	return reply{events: append(events, end, object{"type": "message_stop"})}
}
