package hub

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// maxBody leaves room for the longest brief, escaped.
const maxBody = 2 << 20

// object is a reply too small to be worth a type.
type object = map[string]any

// A route is a handler whose error becomes the reply.
type route func(http.ResponseWriter, *http.Request) error

func (handle route) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := handle(w, r)
	if err == nil {
		return
	}
	body := object{"error": err.Error()}
	if hint := fault.HintOf(err); hint != "" {
		body["hint"] = hint
	}
	status := statusOf(err)
	if field, ok := errors.AsType[fieldError](err); ok {
		body["field"] = field.name
		status = http.StatusBadRequest
	}
	_ = replyWith(w, status, body)
}

// statusOf returns the HTTP status for an error.
func statusOf(err error) int {
	chosen, hasStatus := errors.AsType[statusError](err)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, runner.ErrExists), errors.Is(err, store.ErrBusy), errors.Is(err, lane.ErrNotWaiting):
		return http.StatusConflict
	case !fault.IsInput(err):
		return http.StatusInternalServerError
	case hasStatus:
		return chosen.status
	}
	return http.StatusBadRequest
}

// A statusError gives an input error a status other than 400. It leaves other errors at 500.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

func withStatus(status int, err error) error { return statusError{err, status} }

// A fieldError names the field of a request that is wrong.
type fieldError struct {
	error
	name string
}

func (e fieldError) Unwrap() error { return e.error }

// inField names the field that caused err, if err is the caller's fault.
func inField(name string, err error) error {
	if fault.IsInput(err) {
		return fieldError{err, name}
	}
	return err
}

func badField(name, why string) error { return fieldError{fault.Input("%s %s", name, why), name} }

func reply(w http.ResponseWriter, value any) error { return replyWith(w, http.StatusOK, value) }

func replyWith(w http.ResponseWriter, status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a client that has gone cannot be told
	return nil
}

// decode reads a request's JSON object into value, and ignores unknown fields.
func decode(w http.ResponseWriter, r *http.Request, value any) error {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return withStatus(http.StatusRequestEntityTooLarge, fault.Input("the body is over 2 MiB"))
	}
	if err != nil || !utf8.Valid(data) {
		return fieldError{fault.Input("the body is cut short, or is not UTF-8"), "body"}
	}
	err = json.Unmarshal(textfile.TrimBOM(data), value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return badField(wrong.Field, "cannot hold a JSON "+wrong.Value)
	}
	if err != nil {
		return badField("body", "is not a JSON object")
	}
	return nil
}

// queryInt reads a query parameter that must be a whole number. It returns fallback if there is none.
func queryInt(r *http.Request, name string, fallback int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, badField(name, "must be a whole number")
	}
	return n, nil
}
