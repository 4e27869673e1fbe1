// Package modelapi stands in for the APIs of Anthropic, OpenAI and Gemini, with a model
// that follows a script. It speaks as much of each as the real agents need.
package modelapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// Turn is one reply of the model. One that calls no tool ends the conversation.
type Turn struct {
	Say string
	// Run is a shell command.
	Run string
	// Create is a new file for the agent's editing tool to fill with the line Content.
	Create, Content string
	// Tool is one of Laneward's network tools, to call with Arguments.
	Tool      string
	Arguments map[string]any

	// Status, if set, makes the reply an error with that HTTP status, with Header, and with the API's usual body for it.
	Status int
	Header map[string]string
	// Code and Message replace the usual ones in that body. Code is, for example, "insufficient_quota".
	Code, Message string
	// MidStream has Anthropic's API begin its reply, and then send that error as an event.
	MidStream bool
	// Repeat gives this reply to every request from here on, until Server.Play.
	Repeat bool
}

// Usage counts tokens. Input includes Cached.
type Usage struct{ Input, Cached, Output int64 }

// PerReply is what each reply says that it used. An error, and Codex's warm-up, use nothing.
var PerReply = Usage{Input: 1200, Cached: 1000, Output: 34}

// A reply is the events of one answer, or an error.
type reply struct {
	events []object
	// failure is the body of the error that turn asks for, or nil.
	failure object
	turn    Turn
}

// Request is what the agent sent to the model.
type Request struct {
	Header    http.Header
	Body      string
	WebSocket bool

	modelInPath string
}

// Model returns the model that the request names.
func (r Request) Model() string {
	var body struct{ Model string }
	_ = json.Unmarshal([]byte(r.Body), &body) // then it names none
	return cmp.Or(r.modelInPath, body.Model)
}

// Server serves all the APIs.
type Server struct {
	// Key is the only credential that it accepts.
	Key    string
	Script []Turn
	// NoWebSocket makes Codex fall back to server-sent events.
	NoWebSocket bool

	mu       sync.Mutex
	requests []Request
	played   int // how many turns of Script are over
	usage    Usage
}

// Play replaces the script, and starts at its first turn.
func (s *Server) Play(script ...Turn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Script, s.played = script, 0
}

// Usage returns the sum of what the replies so far have said that they used.
func (s *Server) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.usage
}

// Requests returns the accepted requests to the model so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch {
	case s.NoWebSocket && r.Header.Get("Upgrade") != "":
		refuse(w, http.StatusUpgradeRequired, "invalid_request_error", "no WebSocket here")
	case strings.HasPrefix(r.URL.Path, "/v1beta/models/"):
		s.gemini(w, r)
	case key != s.Key:
		refuse(w, http.StatusUnauthorized, "authentication_error", "the key is not valid")
	case r.URL.Path == "/v1/messages":
		s.stream(w, r, s.messages)
	case r.URL.Path == "/v1/responses" && r.Method == http.MethodPost:
		s.stream(w, r, s.responses)
	case r.URL.Path == "/v1/responses":
		s.socket(w, r)
	default:
		refuse(w, http.StatusNotFound, "not_found_error", "no such path")
	}
}

type object = map[string]any

func refuse(w http.ResponseWriter, status int, kind, message string) {
	sendJSON(w, status, object{"type": "error", "error": object{"type": kind, "message": message}})
}

func sendJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(body))
}

// stream answers with server-sent events.
func (s *Server) stream(w http.ResponseWriter, r *http.Request, answer func(Request) reply) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	reply := answer(Request{Header: r.Header, Body: string(body)})
	if reply.failure != nil {
		for name, value := range reply.turn.Header {
			w.Header().Set(name, value)
		}
		sendJSON(w, reply.turn.Status, reply.failure)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range reply.events {
		if kind, isNamed := event["type"]; isNamed {
			fmt.Fprintf(w, "event: %s\n", kind)
		}
		fmt.Fprintf(w, "data: %s\n\n", encode(event))
		_ = http.NewResponseController(w).Flush()
	}
}

// next records r, and returns the next turn with an id of its own.
func (s *Server) next(r Request) (turn Turn, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	turn = Turn{Say: "The script is over."}
	if s.played < len(s.Script) {
		turn = s.Script[s.played]
	}
	if !turn.Repeat {
		s.played++
	}
	if turn.Status == 0 {
		s.count()
	}
	return turn, fmt.Sprint(len(s.requests))
}

// count adds one reply to the usage. The caller holds s.mu.
func (s *Server) count() {
	s.usage.Input += PerReply.Input
	s.usage.Cached += PerReply.Cached
	s.usage.Output += PerReply.Output
}

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}
