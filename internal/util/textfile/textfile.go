// Package textfile reads text as editors save it. Call Read for a file that a
// person wrote, and TrimBOM for such text that arrives in another way.
package textfile

import "os"

// BOM is the byte order mark that some editors put at the start of a UTF-8 file.
const BOM = "\ufeff"

// Read returns the content of the file at path, without a byte order mark.
func Read(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return TrimBOM(data), err
}

// TrimBOM returns text without the byte order mark that it may start with.
func TrimBOM[T string | []byte](text T) T {
	if len(text) >= len(BOM) && string(text[:len(BOM)]) == BOM {
		return text[len(BOM):]
	}
	return text
}
