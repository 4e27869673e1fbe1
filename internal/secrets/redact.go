package secrets

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Redacted replaces a secret. It is the same for every secret, so it does not show the length.
const Redacted = "********"

var (
	// urlUserinfo matches the "user:password@" of a URL. A password may contain any
	// character, so the match runs to the last @.
	urlUserinfo = lazyregexp.New(`(://)(?:[^\s/]*@|[^\s/]*:)(?:\S*@)|(://)[^\s/]*@|^()[^\s/:=]+:[^\s/]\S*@`)
	// queryValue matches one name=value in a URL's query or fragment.
	queryValue = lazyregexp.New(`[?&#][\w.\[\]-]+=[^&\s]*`)
	// valueLabel matches the text before a value in a command or a header: "--name ", "name=" or "name: ".
	valueLabel = lazyregexp.New(`[?&#]?(?:\B--?[\w-]+[\s=",']+|[\w-]+["']?\s*[=:]\s*)`)
)

// Redact returns a copy of a decoded JSON value with its secrets replaced by Redacted.
// name is the key that the value stands under. Redact hides:
//
//   - everything under a key that suggests a secret;
//   - what follows such a name in a command or a header;
//   - the value of a NAME=VALUE entry, unless it is harmless;
//   - the user part and the query values of a URL.
//
// It does not catch a secret that stands alone under an ordinary key.
func Redact(name string, value any) any {
	return redact(name, value, isSensitiveName(name))
}

// redact is Redact. If hidden is set, it hides every value, and keeps only the keys of objects.
func redact(name string, value any, hidden bool) any {
	if object, ok := value.(map[string]any); ok {
		out := make(map[string]any, len(object))
		for key, member := range object {
			onlySoundsSecret := key == "private_domains" || name == "env" && key == "pass"
			out[redactText(key)] = redact(key, member, hidden || isSensitiveName(key) && !onlySoundsSecret)
		}
		return out
	}
	if hidden {
		return Redacted
	}
	switch value := value.(type) {
	case []any:
		out := make([]any, len(value))
		afterSecretFlag := false // the previous item is a flag such as --token
		for i, item := range value {
			out[i] = redact(name, item, afterSecretFlag)
			flag, _ := item.(string)
			afterSecretFlag = strings.HasPrefix(flag, "-") && !strings.Contains(flag, "=") && isSensitiveName(flag)
		}
		return out
	case string:
		return redactText(value)
	}
	return value
}

// isSensitiveName is like isSecretName, but also knows names from headers and web
// services. It is false for a path, such as a checkout's, which may contain any word.
func isSensitiveName(name string) bool {
	has := func(part string) bool { return strings.Contains(strings.ToUpper(name), part) }
	return !strings.Contains(name, "/") && (isSecretName(name) || slices.ContainsFunc([]string{"COOKIE", "JWT", "SESSION", "WEBHOOK"}, has))
}

func redactText(text string) string {
	if name, value, ok := strings.Cut(text, "="); ok && isEnvName(name) && !isHarmless(name, value) {
		return name + "=" + Redacted
	}
	text = urlUserinfo.ReplaceAllString(text, "${1}${2}${3}"+Redacted+"@")
	text = queryValue.ReplaceAllStringFunc(text, func(pair string) string {
		if name, value, _ := strings.Cut(pair, "="); !isHarmless(name, value) {
			return name + "=" + Redacted
		}
		return pair
	})
	// After a label that suggests a secret, hide all the rest: where the value ends
	// depends on the program that reads it.
	for _, at := range valueLabel.FindAllStringIndex(text, -1) {
		label := text[at[0]:at[1]]
		inQuery := strings.ContainsAny(label[:1], "?&#") // already handled above
		if !inQuery && isSensitiveName(label) {
			return text[:at[1]] + Redacted
		}
	}
	return text
}
