package bundle

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Dir is a private directory that holds a bundle's parts as files, before Pack or
// after Unpack.
type Dir string

// Path returns the path of a part's file, whether or not it exists.
func (d Dir) Path(p Part) string { return filepath.Join(string(d), string(p)) }

// Has reports whether the bundle has that part.
func (d Dir) Has(p Part) bool {
	_, err := os.Lstat(d.Path(p))
	return err == nil
}

// Put creates a part from what fill writes.
func (d Dir) Put(p Part, fill func(io.Writer) error) (err error) {
	f, err := os.OpenFile(d.Path(p), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	w := bufio.NewWriterSize(f, 256<<10)
	if err := fill(w); err != nil {
		return err
	}
	return w.Flush()
}

// PutJSON creates a part that holds value as JSON.
func (d Dir) PutJSON(p Part, value any) error {
	return d.Put(p, func(w io.Writer) error { return encode(w, value) })
}

func encode(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	return encoder.Encode(value)
}

func (d Dir) decode(p Part, value any) error {
	data, err := os.ReadFile(d.Path(p))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, value); err != nil {
		return Invalid("%s: %.200s", p, err.Error())
	}
	return nil
}
