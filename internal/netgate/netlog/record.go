// Package netlog is the format of a lane's network log. The gate writes a Record on
// each line, and Summarize adds them up by host.
package netlog

import "time"

// ReasonUnlisted is a value of the log's format, by which Traffic.Unlisted knows such a refusal. Do not reword it.
const ReasonUnlisted = "not in allowed_domains"

// MaxPerHost is how many refused requests are listed for one host, so that it cannot crowd out the others.
const MaxPerHost = 10

// A Record is one line of the log. It has no field for a URL's query or a header,
// so neither can be logged.
type Record struct {
	Time    time.Time `json:"time"`
	Host    string    `json:"host,omitempty"`
	Port    uint16    `json:"port,omitempty"`
	Verdict string    `json:"verdict"`
	Rule    string    `json:"rule,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	// These are set for a refused request to a host that allows others.
	Method   string `json:"method,omitempty"`
	Path     string `json:"path,omitempty"`
	Entry    string `json:"entry,omitempty"` // would allow the request
	Sent     *int64 `json:"bytes_sent,omitempty"`
	Received *int64 `json:"bytes_received,omitempty"`
}
