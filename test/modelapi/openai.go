package modelapi

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"

	"golang.org/x/net/websocket"
)

// socket serves the Responses API over a WebSocket, an event to a message.
func (s *Server) socket(w http.ResponseWriter, r *http.Request) {
	websocket.Server{Handler: func(conn *websocket.Conn) {
		for body := ""; websocket.Message.Receive(conn, &body) == nil; {
			reply := s.responses(Request{Header: r.Header, Body: body, WebSocket: true})
			if reply.failure != nil {
				reply.events = []object{{"type": "error", "status": reply.turn.Status, "headers": reply.turn.Header, "error": reply.failure["error"]}}
			}
			for _, event := range reply.events {
				if websocket.JSON.Send(conn, event) != nil {
					return
				}
			}
		}
	}}.ServeHTTP(w, r)
}

// openAIError gives the body of the error that turn asks for.
func openAIError(turn Turn) object {
	usual := map[int]string{400: "invalid_request_error", 401: "invalid_api_key", 429: "rate_limit_exceeded", 503: "server_is_overloaded"}
	code := cmp.Or(turn.Code, usual[turn.Status], "server_error")
	return object{"error": object{"type": code, "code": code, "param": nil, "message": cmp.Or(turn.Message, http.StatusText(turn.Status))}}
}

// responses gives the events of one reply of the Responses API.
func (s *Server) responses(r Request) reply {
	// Codex warms a connection up with a request that wants no reply.
	turn, id, used := Turn{}, "warm", Usage{}
	if asked := (struct{ Generate bool }{true}); json.Unmarshal([]byte(r.Body), &asked) != nil || asked.Generate {
		turn, id = s.next(r)
		used = PerReply
	}
	if turn.Status != 0 {
		return reply{turn: turn, failure: openAIError(turn)}
	}
	response := object{"id": "resp_" + id, "model": r.Model(), "created_at": 1}
	events := []object{{"type": "response.created", "response": response}}
	index := 0
	// item adds the events of one item of output, whose text arrives as a delta of that kind.
	item := func(item object, deltaKind, text string) {
		events = append(events,
			object{"type": "response.output_item.added", "output_index": index, "item": item},
			object{"type": "response." + deltaKind + ".delta", "output_index": index, "item_id": item["id"], "delta": text},
			object{"type": "response.output_item.done", "output_index": index, "item": item})
		index++
	}
	if turn.Say != "" {
		item(object{"type": "message", "id": "msg_" + id, "role": "assistant", "content": []object{{"type": "output_text", "text": turn.Say}}}, "output_text", turn.Say)
	}
	for _, call := range turn.calls(r, codexTools) {
		callID, input := "call_"+call.name+id, encode(call.input)
		if r.isFromOpenCode() {
			item(object{"type": "function_call", "id": "fc_" + callID, "call_id": callID, "name": call.name, "arguments": input, "status": "completed"}, "function_call_arguments", input)
			continue
		}
		script := "text(await tools." + call.name + "(" + input + "))" // Codex's models call tools from JavaScript
		item(object{"type": "custom_tool_call", "id": "ctc_" + callID, "call_id": callID, "name": "exec", "input": script}, "custom_tool_call_input", script)
	}
	completed := maps.Clone(response)
	completed["usage"] = object{
		"input_tokens": used.Input, "input_tokens_details": object{"cached_tokens": used.Cached},
		"output_tokens": used.Output, "output_tokens_details": object{"reasoning_tokens": 0}, "total_tokens": used.Input + used.Output,
	}
	return reply{events: append(events, object{"type": "response.completed", "response": completed})}
}
