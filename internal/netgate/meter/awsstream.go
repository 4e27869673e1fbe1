package meter

import (
	"encoding/binary"
	"encoding/json"
)

// A message of an AWS event stream has its own length, that of its headers and a checksum.
// Then come the headers, the payload and another checksum.
const (
	awsPrelude  = 12
	awsChecksum = 4
	// maxAWSMessage is far more than one with figures needs. A longer one is taken for output.
	maxAWSMessage = 256 << 10
)

// An awsStream passes the chunks of Bedrock's event stream to an eventReader.
type awsStream struct {
	events  *eventReader
	message []byte // the current message, so far
	skip    int64  // what is to come of a message that is too long
}

func (s *awsStream) write(p []byte) {
	for len(p) > 0 {
		if s.skip > 0 {
			n := min(int64(len(p)), s.skip)
			s.skip -= n
			p = p[n:]
			continue
		}
		n := min(int64(len(p)), s.size()-int64(len(s.message)))
		s.message = append(s.message, p[:n]...)
		p = p[n:]
		switch size := s.size(); {
		case size > maxAWSMessage:
			s.events.emit(&event{text: min(size, maxAWSPayload)})
			s.skip = size - int64(len(s.message))
			s.message = s.message[:0]
		case size == int64(len(s.message)):
			s.endMessage()
			s.message = s.message[:0]
		}
	}
}

// maxAWSPayload is the most that the format allows.
const maxAWSPayload = 24 << 20

// size returns the length of the current message, or that of a prelude until that is whole.
func (s *awsStream) size() int64 {
	if len(s.message) < awsPrelude {
		return awsPrelude
	}
	return max(int64(binary.BigEndian.Uint32(s.message)), awsPrelude+awsChecksum)
}

func (s *awsStream) endMessage() {
	body := s.message[awsPrelude : len(s.message)-awsChecksum]
	headersSize := min(int64(binary.BigEndian.Uint32(s.message[4:])), int64(len(body)))
	var payload struct {
		Bytes   []byte `json:"bytes"`
		Message string `json:"message"`
	}
	_ = json.Unmarshal(body[headersSize:], &payload) // one that is unreadable holds nothing to count
	if name := awsException(body[:headersSize]); name != "" {
		failed := event{isFailure: true}
		failed.failure.addName(name)
		failed.failure.message = payload.Message
		s.events.emit(&failed)
		return
	}
	s.events.scan(payload.Bytes)
	s.events.reset()
}

// awsException returns the name of the exception that a message's headers give, or "". It
// stops at a header that is no string; Bedrock sends none.
func awsException(headers []byte) string {
	const stringType = 7
	for len(headers) > 0 {
		nameEnd := 1 + int(headers[0])
		valueStart := nameEnd + 3 // after the type and the length
		if len(headers) < valueStart || headers[nameEnd] != stringType {
			break
		}
		valueEnd := min(valueStart+int(binary.BigEndian.Uint16(headers[nameEnd+1:])), len(headers))
		if name := string(headers[1:nameEnd]); name == ":exception-type" || name == ":error-code" {
			return string(headers[valueStart:valueEnd])
		}
		headers = headers[valueEnd:]
	}
	return ""
}
