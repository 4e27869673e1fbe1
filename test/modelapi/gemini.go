package modelapi

import (
	"cmp"
	"net/http"
	"strings"
)

// geminiError gives the body of the error that turn asks for.
func geminiError(turn Turn) object {
	usual := map[int]string{400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED", 503: "UNAVAILABLE"}
	return object{"error": object{
		"code": turn.Status, "status": cmp.Or(turn.Code, usual[turn.Status], "INTERNAL"), "message": cmp.Or(turn.Message, http.StatusText(turn.Status)),
	}}
}

// geminiWrongKey is the body with which Gemini's API refuses a key. Its status is 400, and not 401.
var geminiWrongKey = object{"error": object{
	"code": 400, "status": "INVALID_ARGUMENT", "message": "API key not valid. Please pass a valid API key.",
	"details": []object{{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID", "domain": "googleapis.com"}},
}}

// gemini serves /v1beta/models/MODEL:METHOD.
func (s *Server) gemini(w http.ResponseWriter, r *http.Request) {
	model, method, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1beta/models/"), ":")
	switch {
	case r.Header.Get("X-Goog-Api-Key") != s.Key:
		sendJSON(w, http.StatusBadRequest, geminiWrongKey)
	case method == "streamGenerateContent":
		s.stream(w, r, func(r Request) reply { return s.generate(model, r) })
	case method == "generateContent": // Gemini CLI asks a small model which model should take the task
		s.mu.Lock()
		s.count()
		s.mu.Unlock()
		choice := encode(object{"complexity_reasoning": "It is simple.", "complexity_score": 1, "reasoning": "It is simple.", "model_choice": "flash"})
		sendJSON(w, http.StatusOK, geminiChunk(model, []object{{"text": choice}}, true))
	case method == "countTokens":
		sendJSON(w, http.StatusOK, object{"totalTokens": PerReply.Input})
	default:
		sendJSON(w, http.StatusNotFound, geminiError(Turn{Status: http.StatusNotFound, Code: "NOT_FOUND"}))
	}
}

// generate gives the chunks of one reply. Its words come in two pieces, so that an agent has to join them.
func (s *Server) generate(model string, r Request) reply {
	r.modelInPath = model
	turn, _ := s.next(r)
	if turn.Status != 0 {
		return reply{turn: turn, failure: geminiError(turn)}
	}
	var chunks, parts []object
	first, rest, isSeveral := strings.Cut(turn.Say, " ")
	if isSeveral {
		chunks = append(chunks, geminiChunk(model, []object{{"text": first + " "}}, false))
		parts = append(parts, object{"text": rest})
	} else if first != "" {
		parts = append(parts, object{"text": first})
	}
	for _, call := range turn.calls(r, geminiTools) {
		parts = append(parts, object{"functionCall": object{"name": call.name, "args": call.input}, "thoughtSignature": "c2lnbmVk"})
	}
	return reply{events: append(chunks, geminiChunk(model, parts, true))}
}

// geminiChunk gives a part of a reply. Each has the counts so far, and thinking is counted apart from the output.
func geminiChunk(model string, parts []object, isLast bool) object {
	const thoughts = 4
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	output := int64(1)
	if isLast {
		candidate["finishReason"] = "STOP"
		output = PerReply.Output - thoughts
	}
	return object{"candidates": []object{candidate}, "modelVersion": model, "usageMetadata": object{
		"promptTokenCount": PerReply.Input, "cachedContentTokenCount": PerReply.Cached, "candidatesTokenCount": output,
		"thoughtsTokenCount": thoughts, "totalTokenCount": PerReply.Input + output + thoughts,
	}}
}
