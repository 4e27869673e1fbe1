package meter

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

// Watch makes the turn read the API's reply as it passes. The bytes are neither changed nor held back.
func (t *Turn) Watch(r *http.Response) {
	t.reply = &reply{turn: t, ReadCloser: r.Body, status: r.StatusCode, header: r.Header.Clone()}
	t.reply.begin()
	r.Body = t.reply
}

// A reply is the body of an HTTP reply, on its way to the lane.
type reply struct {
	io.ReadCloser
	turn   *Turn
	status int
	header http.Header

	events *eventReader
	// decode takes the next bytes. It is nil until the first has shown the body's format.
	decode  func([]byte)
	size    int64
	isWhole bool
	isKnown bool    // an event of a known API has come
	refusal failure // what the body says, if the status is an error
}

func (r *reply) isAccepted() bool { return r.status/100 == 2 }

func (r *reply) isCompressed() bool {
	encoding := r.header.Get("Content-Encoding")
	return encoding != "" && !strings.EqualFold(encoding, "identity")
}

func (r *reply) begin() {
	r.events = newEventReader(r.take)
	if r.isCompressed() { // although it was asked not to be
		r.decode = func([]byte) {}
	}
	if r.isAccepted() {
		r.turn.start()
	}
}

func (r *reply) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if r.turn.hasEnded {
		return n, err
	}
	r.write(p[:n])
	if err != nil {
		r.isWhole = err == io.EOF
		r.turn.End() // before the lane sees the end, and sends its next call
	}
	return n, err
}

func (r *reply) write(p []byte) {
	r.size += int64(len(p))
	if r.decode == nil {
		p = bytes.TrimLeft(p, " \t\r\n")
		if len(p) == 0 {
			return
		}
		r.decode = r.decoderFor(p[0])
	}
	r.decode(p)
}

// decoderFor goes by the body's first byte, because gateways often get Content-Type wrong.
func (r *reply) decoderFor(first byte) func([]byte) {
	switch first {
	case '{', '[':
		return r.events.scan
	case 0: // the start of a message's length
		return (&awsStream{events: r.events}).write
	}
	return (&sseStream{events: r.events}).write
}

func (r *reply) take(e *event) {
	if !r.isAccepted() {
		r.refusal = e.failure
		return
	}
	r.isKnown = r.isKnown || e.kind != "" || e.model != "" || e.text > 0 || e.hasUsage || e.isFailure
	r.turn.take(e)
}

// finish gives the turn what only the end of the reply tells.
func (r *reply) finish() {
	r.events.reset()
	if !r.isAccepted() {
		r.refusal.status, r.refusal.header = r.status, r.header
		r.turn.fail(&r.refusal)
		return
	}
	if !r.isKnown {
		r.takeAsOutput()
	}
	if inHeader := bedrockUsage(r.header); inHeader.hasUsage {
		r.turn.take(&inHeader)
	}
}

// takeAsOutput counts all of a body that could not be read. One that was cut short may have
// held only keep-alives, so it is no answer.
func (r *reply) takeAsOutput() {
	all := &event{text: r.size}
	if r.isCompressed() {
		all.text *= bytesPerToken
	}
	if r.isWhole {
		r.turn.take(all)
	} else {
		r.turn.tally.add(all)
	}
}

// bedrockUsage returns the figures that Bedrock puts in the header of a reply that is not streamed.
func bedrockUsage(h http.Header) event {
	get := func(name string) int64 { return figure([]byte(h.Get("X-Amzn-Bedrock-" + name + "-Token-Count"))) }
	u := usage{input: get("Input"), output: get("Output"), cacheRead: get("Cache-Read-Input"), cacheWritten: get("Cache-Write-Input")}
	return event{usage: u, hasUsage: u != usage{}}
}
