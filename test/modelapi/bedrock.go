package modelapi

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"net/http"
	"strings"
)

// Bedrock returns a handler that serves s as Amazon Bedrock serves Anthropic's models. It takes s.Key as a bearer token.
func (s *Server) Bedrock() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+s.Key:
			sendJSON(w, http.StatusForbidden, object{"Message": "Authentication failed: Please make sure your API Key is valid."})
		case strings.HasPrefix(r.URL.Path, "/model/") && strings.HasSuffix(r.URL.Path, "/invoke-with-response-stream"):
			s.invoke(w, r)
		case strings.HasPrefix(r.URL.Path, "/model/") && strings.HasSuffix(r.URL.Path, "/invoke"):
			// Claude Code asks each model for one token, to learn which it may use. That takes no turn of the script.
			sendJSON(w, http.StatusOK, object{
				"type": "message", "role": "assistant", "content": []object{}, "stop_reason": "max_tokens",
				"usage": object{"input_tokens": 0, "output_tokens": 0},
			})
		default:
			sendJSON(w, http.StatusNotFound, object{"message": "no such path"})
		}
	})
}

// invoke answers with an event stream, each of whose messages wraps one event of the Messages API.
func (s *Server) invoke(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	reply := s.messages(Request{Header: r.Header, Body: string(body)})
	if reply.failure != nil {
		sendJSON(w, reply.turn.Status, object{"message": http.StatusText(reply.turn.Status)})
		return
	}
	w.Header().Set("Content-Type", "application/vnd.amazon.eventstream")
	for _, event := range reply.events {
		_, _ = w.Write(eventMessage(encode(object{"bytes": []byte(encode(event))})))
		_ = http.NewResponseController(w).Flush()
	}
}

// eventMessage frames a payload: two lengths, their checksum, the headers, the payload, and a checksum of all that.
func eventMessage(payload string) []byte {
	const stringType, framing = 7, 16
	var headers []byte
	for _, header := range [][2]string{{":event-type", "chunk"}, {":content-type", "application/json"}, {":message-type", "event"}} {
		name, value := header[0], header[1]
		headers = append(append(headers, byte(len(name))), name...)
		headers = binary.BigEndian.AppendUint16(append(headers, stringType), uint16(len(value)))
		headers = append(headers, value...)
	}
	message := binary.BigEndian.AppendUint32(nil, uint32(framing+len(headers)+len(payload)))
	message = binary.BigEndian.AppendUint32(message, uint32(len(headers)))
	message = binary.BigEndian.AppendUint32(message, crc32.ChecksumIEEE(message))
	message = append(append(message, headers...), payload...)
	return binary.BigEndian.AppendUint32(message, crc32.ChecksumIEEE(message))
}
