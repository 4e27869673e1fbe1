package secrets

import (
	"regexp"
	"slices"
	"strings"
)

// The parts of a name that suggest a secret. The word endings are too short or too
// common to count in the middle of a word: PIN is also in SHIPPING.
var (
	secretSubstrings = strings.Fields(`SECRET TOKEN PASS PWD KEY AUTH CRED PRIVATE SALT PEPPER SEED SIGN CERT HASH HMAC NONCE
		CIPHER CRYPT LICENSE LICENCE BEARER MNEMONIC PHRASE`)
	secretWordEndings = strings.Fields(`PIN PINS PW PSW PSK OTP MFA CODE CODES CVV CVC SSN CARD ACCOUNT DSN`)
)

var harmlessWords = strings.Fields(`true false yes no on off enabled disabled none null auto always never default
	development dev production prod staging test testing local ci
	trace debug verbose info notice warn warning error fatal silent
	json text pretty console stdout stderr utc utf8 utf-8 en en-us en_us http https
	postgres postgresql mysql sqlite redis memory file`)

var (
	// smallNumber has at most five digits, as a port does, or is a short decimal. It may have a unit.
	smallNumber     = regexp.MustCompile(`^-?([0-9]{1,5}|[0-9]{1,2}\.[0-9]{1,2})(ms|s|m|h|d|kb|mb|gb)?$`)
	loopbackAddress = regexp.MustCompile(`^((https?|wss?|redis|postgres|postgresql|mysql|mongodb|amqp)://)?` +
		`(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(:[0-9]{1,5})?(/api)?(/v?[0-9]|/graphql)?/?$`)
)

// isHarmless reports whether a variable is clearly no secret: its name is ordinary,
// and its value is a common word, a small number or a loopback address. It wrongly
// passes a secret of up to five digits under an ordinary name.
func isHarmless(name, value string) bool {
	value = strings.ToLower(value)
	return !isSecretName(name) &&
		(slices.Contains(harmlessWords, value) || smallNumber.MatchString(value) || loopbackAddress.MatchString(value))
}

// isSecretName reports whether the name of a variable suggests that it holds a secret.
func isSecretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	return slices.ContainsFunc(secretSubstrings, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(words, func(word string) bool { return hasAnySuffix(word, secretWordEndings) })
}
