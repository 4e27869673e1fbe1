package fileio

import (
	"bytes"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"
)

// ReadGob reads a file that holds what EncodeGob returned.
func ReadGob(file string, value any) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	return gob.NewDecoder(bytes.NewReader(data)).Decode(value)
}

// EncodeGob returns a value as the bytes of a record.
func EncodeGob(value any) ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(value)
	return data.Bytes(), err
}

// CacheGob replaces a file with a value that can be worked out again. Several processes
// may do so at once. It neither waits for the disk nor reports a failure.
func CacheGob(file string, value any) {
	f, err := os.CreateTemp(filepath.Dir(file), "tmp")
	if err != nil {
		return
	}
	err = gob.NewEncoder(f).Encode(value)
	if errors.Join(err, f.Close()) != nil || os.Rename(f.Name(), file) != nil {
		_ = os.Remove(f.Name())
	}
}
