package meter

import (
	"net/http"
	"path"
	"strings"
)

// A dialect is the family of APIs that a call belongs to.
type dialect int

const (
	anthropic dialect = iota
	openAI
	gemini
	bedrock
)

// A Call is a request that makes a model generate, or that opens a WebSocket for such turns.
type Call struct {
	IsSocket bool
	dialect  dialect
	model    string // if the path names it
}

// CallOf reports whether r, which is for the agent's API, is a Call. Counting tokens and
// listing models are not.
//
// It goes by the end of the path, because a gateway has a base path of its own. It is as lenient
// as a server may be, because a host that the person has opened takes any spelling.
func CallOf(r *http.Request) (Call, bool) {
	asSpelled := cleanPath(r.URL.Path)
	ends := func(ending string) bool {
		return len(asSpelled) >= len(ending) && strings.EqualFold(asSpelled[len(asSpelled)-len(ending):], ending)
	}
	switch {
	case r.Header.Get("Upgrade") != "" && isRead(r):
		return Call{dialect: openAI, IsSocket: true}, ends("/responses")
	case isRead(r):
		return Call{}, false
	case ends("/messages"), ends("/complete"):
		return Call{dialect: anthropic}, true
	case ends("/responses"), ends("/responses/compact"), ends("/completions"):
		return Call{dialect: openAI}, true
	case ends(":generateContent"), ends(":streamGenerateContent"):
		last := path.Base(asSpelled)
		return Call{dialect: gemini, model: modelName(last[:strings.LastIndexByte(last, ':')])}, true
	case ends("/invoke"), ends("/invoke-with-response-stream"):
		_, model, _ := strings.Cut(path.Dir(asSpelled), "/model/")
		return Call{dialect: bedrock, model: modelName(model)}, true
	}
	return Call{}, false
}

// isRead reports whether no server would take r for a POST.
func isRead(r *http.Request) bool {
	for name := range r.Header {
		if strings.Contains(strings.ToLower(name), "-method") { // such as X-HTTP-Method-Override
			return false
		}
	}
	return !strings.EqualFold(r.Method, http.MethodPost) && !strings.Contains(strings.ToLower(r.URL.Query().Encode()), "method=")
}

// cleanPath drops the parameters of a path's segments, and then its empty and dot segments.
func cleanPath(decoded string) string {
	segments := strings.Split(strings.ReplaceAll(decoded, `\`, "/"), "/")
	for i, segment := range segments {
		segments[i], _, _ = strings.Cut(segment, ";")
	}
	return path.Clean("/" + strings.Join(segments, "/"))
}

// AskForReadableReply changes a Call on its way out, so that the reply is not compressed and
// has its figures.
func AskForReadableReply(r *http.Request) {
	r.Header.Set("Accept-Encoding", "identity")
	r.Header.Del("Sec-WebSocket-Extensions")
	// Google's APIs leave out the fields that a mask does not name.
	r.Header.Del("X-Goog-FieldMask")
	if query := r.URL.Query(); query.Has("fields") || query.Has("$fields") {
		query.Del("fields")
		query.Del("$fields")
		r.URL.RawQuery = query.Encode()
	}
}
