package model

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/klauspost/compress/zstd"
)

// maxZstdWindow is the most that RFC 9659 lets an HTTP client use.
const maxZstdWindow = 8 << 20

// A decompressor undoes one Content-Encoding.
type decompressor func(io.Reader) (io.ReadCloser, error)

// decompressorFor returns the decompressor for a request with the headers h, or nil if it needs none.
func decompressorFor(h http.Header) (decompressor, error) {
	switch strings.ToLower(strings.Join(h.Values("Content-Encoding"), ",")) {
	case "", "identity":
		return nil, nil
	case "gzip":
		return func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }, nil
	case "deflate":
		return zlib.NewReader, nil
	case "zstd":
		return newZstdReader, nil
	}
	return nil, unsupported("the request's encoding is not one of gzip, deflate and zstd")
}

func newZstdReader(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// all decompresses sent, and refuses it if anything follows the compressed data.
func (d decompressor) all(sent []byte) ([]byte, error) {
	corrupt := unreadable("the request cannot be decompressed")
	rest := bytes.NewReader(sent)
	r, err := d(rest)
	if err != nil {
		return nil, corrupt
	}
	defer r.Close()
	text, err := readToLimit(r)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return nil, refusal
	}
	if err != nil || rest.Len() > 0 {
		return nil, corrupt
	}
	return text, nil
}
