// Package job is what the host and the tools' container say to each other.
//
// The host runs this program in the container with the argument Command, and writes
// one Job to its stdin, as a gob. The program prints lines of JSON, each a Report, and
// then the tool's text. The last Report has no Step, unless the program died.
package job

import "time"

// Command is the argument with which this program must call convert.Work.
const Command = "tool-convert"

// Env is the environment that the program needs. It keeps threads and malloc arenas
// few, because each counts against the container's limits.
var Env = []string{"GOMAXPROCS=2", "MALLOC_ARENA_MAX=1", "GOTRACEBACK=none", "TZ=UTC"}

const (
	// MaxMemory is how many bytes of memory a Job may use.
	MaxMemory = 1 << 30
	// MaxStepTime is how long a filter or the conversion of a page may take.
	MaxStepTime = 10 * time.Second
	// MaxSearchPages limits the requests of one search, because SearXNG queries every
	// engine again for each page.
	MaxSearchPages = 5
)

// A Job is one call of a tool: a request, and what to make of the reply. At most one
// of Filter, Page and Search is set. With none, the result is the reply's body.
type Job struct {
	Request Request
	// Filter is a jq filter for the body.
	Filter string
	Page   *Page
	Search *Search
}

// A Request is one run of curl.
type Request struct {
	// URL has been normalised, and the caller may reach it.
	URL    string
	Method string
	// Headers are valid arguments of curl's --header.
	Headers []string
	Data    string
	Follow  bool
	Seconds int
}

// Timeout is how long to wait for curl, which should stop by itself after Seconds.
func (r Request) Timeout() time.Duration { return time.Duration(r.Seconds+5) * time.Second }

// Page asks for Count characters of a page's text, from Start on.
type Page struct {
	Start, Count int
	Links        bool
}

// Search asks for Count results of a SearXNG server, from Start on. The request's URL
// holds the query, without a page number.
type Search struct {
	Start, Count int
}

// Timeout is longer than the job can take if it keeps to its own limits.
func (j Job) Timeout() time.Duration {
	requests := time.Duration(1)
	if j.Search != nil {
		requests = MaxSearchPages
	}
	return requests*j.Request.Timeout() + 2*MaxStepTime // a filter is checked, and then applied
}

// A Report says how a Job stands. The host cannot trust it, since a page may have
// subverted the program that wrote it.
type Report struct {
	// Step announces work that can use up the memory, after which the program could say
	// nothing more. It holds the words with which the error for that starts.
	Step string `json:",omitempty"`

	// Error says why the job failed.
	Error string `json:",omitempty"`
	// Forbidden is the URL that got a 403, which may have been the gate's.
	Forbidden string `json:",omitempty"`
	// ServerBroken says that Error is about a search server that needs repair.
	ServerBroken bool `json:",omitempty"`
}
