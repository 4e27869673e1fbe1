package frame

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestLengthsSurvive(t *testing.T) {
	for _, size := range []int{0, 125, 126, 65535, 65536} {
		payload := bytes.Repeat([]byte("x"), size)
		got, err := NewReader(bytes.NewReader(Append(nil, Frame{Text, true, payload}))).Next()
		if err != nil || got.Opcode != Text || !got.Final || !bytes.Equal(got.Payload, payload) {
			t.Errorf("%d bytes came back as %d: %v", size, len(got.Payload), err)
		}

		var wire bytes.Buffer
		if err := WriteMasked(&wire, Frame{Text, true, bytes.Clone(payload)}); err != nil {
			t.Fatal(err)
		}
		h, err := ParseHeader(wire.Next(HeaderSize(wire.Bytes())))
		for i := range wire.Bytes() {
			wire.Bytes()[i] ^= h.Key[i%4]
		}
		if err != nil || h.Length != uint64(size) || !bytes.Equal(wire.Bytes(), payload) {
			t.Errorf("%d masked bytes came back as %+v: %v", size, h, err)
		}
	}
}

func TestReaderRefuses(t *testing.T) {
	for wire, want := range map[string]error{
		"\xc1\x00":         ErrUnreadable, // compressed
		"\x83\x00":         ErrUnreadable, // undefined opcodes
		"\x8b\x00":         ErrUnreadable,
		"\x09\x00":         ErrUnreadable, // a ping in fragments
		"\x89\x7e\x00\x7e": ErrUnreadable, // a long ping
		"\x81\x80key!":     ErrUnreadable, // masked
		"\x81\x02x":        io.ErrUnexpectedEOF,
	} {
		if _, err := NewReader(strings.NewReader(wire)).Next(); !errors.Is(err, want) {
			t.Errorf("%q: got %v", wire, err)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add([]byte("\x01\x02ab\x89\x00\x80\x7e\x00\x01c"))
	f.Fuzz(func(t *testing.T, wire []byte) {
		r := NewReader(bytes.NewReader(wire))
		for first, err := r.Next(); err == nil; first, err = r.Next() {
			again, err := NewReader(bytes.NewReader(Append(nil, first))).Next()
			if err != nil || again.Opcode != first.Opcode || again.Final != first.Final || !bytes.Equal(again.Payload, first.Payload) {
				t.Fatalf("%+v came back as %+v: %v", first, again, err)
			}
		}
	})
}
