package agent

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/textfile"
)

// object is a JSON object or a TOML table.
type object = map[string]any

// fileText returns the text of the file with that name. If content is a string, that is the text. An object
// is laid over the settings in existing, and written as TOML if the name ends in .toml, or else as JSON.
func fileText(name, existing string, content any) (string, error) {
	ours, isObject := content.(object)
	if !isObject {
		text, _ := content.(string)
		return text, nil
	}
	decode, encode := decodeJSON, json.Marshal
	if path.Ext(name) == ".toml" {
		decode, encode = toml.Unmarshal, toml.Marshal
	}
	var theirs object
	existing = textfile.TrimBOM(existing)
	if strings.TrimSpace(existing) != "" {
		if err := decode([]byte(existing), &theirs); err != nil {
			return "", err
		}
	}
	text, err := encode(merge(theirs, ours))
	return string(text), err
}

// decodeJSON allows comments, as the agents do, and keeps every digit of a number.
func decodeJSON(text []byte, dst any) error {
	text, err := hujson.Standardize(text)
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(dst)
}

// merge returns base with patch laid over it, and changes neither. Objects
// are merged at every depth, null removes a member, and any other value replaces it.
func merge(base, patch object) object {
	merged := object{}
	maps.Copy(merged, base)
	for name, value := range patch {
		switch value := value.(type) {
		case nil:
			delete(merged, name)
		case object:
			existing, _ := merged[name].(object)
			merged[name] = merge(existing, value)
		default:
			merged[name] = value
		}
	}
	return merged
}

// fillObject returns a copy of o with the fields filled in every key and string.
func (f fields) fillObject(o object) object {
	filled := object{}
	for name, value := range o {
		filled[f.fill(name)] = f.fillValue(value)
	}
	return filled
}

func (f fields) fillValue(value any) any {
	switch value := value.(type) {
	case string:
		return f.fill(value)
	case object:
		return f.fillObject(value)
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = f.fillValue(item)
		}
		return filled
	}
	return value
}
