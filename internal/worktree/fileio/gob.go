package fileio

import (
	"bytes"
	"encoding/gob"
	"os"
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
