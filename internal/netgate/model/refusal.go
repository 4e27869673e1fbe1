package model

import (
	"fmt"
	"net/http"
	"strings"
)

// A Refusal says why a request or a message is not forwarded.
type Refusal struct {
	// Status is the HTTP status to answer with.
	Status int
	// Reason is safe to show and to log. Of the request it holds at most one short name, in [a-z0-9_.-].
	Reason string
	// Search says that the request would pass with Terms.Search.
	Search bool
}

func (r *Refusal) Error() string { return r.Reason }

func unreadable(reason string) *Refusal {
	return &Refusal{Status: http.StatusBadRequest, Reason: reason}
}

func unsupported(reason string) *Refusal {
	return &Refusal{Status: http.StatusUnsupportedMediaType, Reason: reason}
}

func denied(reason string) *Refusal {
	return &Refusal{Status: http.StatusForbidden, Reason: reason}
}

func tooLarge() *Refusal {
	return &Refusal{Status: http.StatusRequestEntityTooLarge, Reason: fmt.Sprintf("the request is larger than %d MiB", maxBody>>20)}
}

func searchIsOff() *Refusal {
	return &Refusal{Status: http.StatusForbidden, Reason: "the vendor's web search is turned off", Search: true}
}

// reachesOut refuses a request for one of its parts, such as the "tool" with the name "mcp".
func reachesOut(part, name string) *Refusal {
	return denied("the " + part + " " + shortName(name) + " could make the API reach beyond the model")
}

// shortName reduces a name that the lane chose to what a Reason may hold.
func shortName(name string) string {
	const maxLength = 40
	if name == "" {
		return "without a type"
	}
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, strings.ToLower(name[:min(len(name), maxLength)]))
}
