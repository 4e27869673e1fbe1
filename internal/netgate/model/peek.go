package model

import (
	"bytes"
	"io"
	"net/http"
)

// Peek writes the body of r to w, decompressed, and leaves r with the same bytes to send. It
// judges nothing, and may follow Read. Its results are like those of Read.
func (g *Guard) Peek(r *http.Request, w io.Writer) (release func(), err error) {
	nothing := func() {}
	decompress, err := decompressorFor(r.Header)
	if err != nil {
		return nothing, err
	}
	body, isHeld := r.Body.(*heldBody)
	if !isHeld {
		if body, err = g.hold(r, 0); err != nil {
			return nothing, err
		}
		setBody(r, body, len(body.unread))
	}
	if decompress == nil {
		_, _ = w.Write(body.unread)
		return body.release, nil
	}
	// A body that is corrupt is the API's to refuse.
	if text, err := decompress(bytes.NewReader(body.unread)); err == nil {
		_, _ = io.Copy(w, io.LimitReader(text, maxBody))
		text.Close()
	}
	return body.release, nil
}
