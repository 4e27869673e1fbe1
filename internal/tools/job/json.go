package job

import (
	"encoding/json"
	"strings"
)

// ReadableJSON returns value as JSON without HTML escapes. It ignores errors, so value
// must be plain data.
func ReadableJSON(value any, indent string) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n")
}
