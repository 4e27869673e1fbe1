package secrets

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// The parts of a name that suggest a secret. The word endings are too short or too
// common to count in the middle of a word: PIN is also in SHIPPING.
var (
	secretSubstrings = strings.Fields(`SECRET TOKEN PASS PWD KEY AUTH CRED PRIVATE SALT PEPPER SEED SIGN CERT HASH HMAC NONCE
		CIPHER CRYPT LICENSE LICENCE BEARER MNEMONIC PHRASE`)
	secretWordEndings = strings.Fields(`PIN PINS PW PSW PSK OTP MFA CODE CODES CVV CVC SSN CARD ACCOUNT DSN`)
)

// settingWords end the name of a setting that is about a secret and is not one, as in
// NEXTAUTH_URL or TOKEN_TTL.
var settingWords = strings.Fields(`URL URI HOST HOSTNAME PORT ORIGIN ENDPOINT ISSUER DOMAIN DRIVER PROVIDER STORE MODE METHOD TYPE
	ENABLED DISABLED REQUIRED DEBUG ENCRYPT ENCRYPTION ALGORITHM ALG REGION VERSION TTL TIMEOUT LIFETIME EXPIRY EXPIRES EXPIRATION
	AGE SECONDS MINUTES HOURS DAYS LENGTH LIMIT ROUNDS`)

// harmlessWords is a closed list, because any other word could be a password.
var harmlessWords = strings.Fields(`true false yes no on off enabled disabled none null auto always never default
	development dev production prod staging test testing local ci sandbox preview
	trace debug verbose info notice warn warning error fatal critical silent
	json text pretty console stdout stderr stack single daily syslog log
	utc utf8 utf-8 utf8mb4 en en-us en_us http https tcp udp grpc tls ssl starttls disable prefer require lax strict
	postgres postgresql pgsql pg mysql mysql2 mariadb sqlite sqlite3 sqlsrv mssql oracle mongo mongodb dynamodb db database
	redis phpredis predis valkey memcached memory file array cookie sync async sqs rabbitmq kafka beanstalkd
	elasticsearch meilisearch minio s3 gcs public smtp sendmail ses mailgun mailhog mailpit pusher
	jwt oauth oidc bcrypt argon2 sha256 sha512 hs256 hs384 hs512 rs256 rs512 es256`)

const (
	loopbackHost = `(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])`
	urlScheme    = `((https?|wss?|redis|postgres|postgresql|mysql|mongodb|amqp|smtp)://)?`
	// usualPath has only words that are common in a local address. Any other could be a webhook's secret.
	usualPath = `(/(api|v?[0-9]|graphql|auth|oauth2?|callback|login|logout|google|github|admin|ws|trpc))*/?`
	// reference is ${NAME}, where the name is in upper case.
	reference = `\$\{[A-Z_][A-Z0-9_]*\}`
)

var (
	// smallNumber has at most five digits, as a port does, or is a short decimal. It may have a unit.
	smallNumber     = lazyregexp.New(`^-?([0-9]{1,5}|[0-9]{1,2}\.[0-9]{1,2})(ms|s|m|h|d|kb|mb|gb)?$`)
	loopbackAddress = lazyregexp.New(`^` + urlScheme + loopbackHost + `(:[0-9]{1,5})?` + usualPath + `$`)
	// cloudRegion is a region of AWS or Google Cloud, such as us-east-1 or europe-west4.
	cloudRegion = lazyregexp.New(`^(us|eu|ap|sa|ca|me|af|il|mx|cn|us-gov|europe|asia|australia|northamerica|southamerica)-` +
		`(central|(north|south)(east|west)?|east|west)-?[0-9]{1,2}$`)

	onlyReferences = lazyregexp.New(`^(` + reference + `[:/@._-]*)+$`)
	// builtAddress is an address whose login, if it has one, is made of references.
	builtAddress = lazyregexp.New(`^` + urlScheme + `(` + reference + `(:` + reference + `)?@)?(` + loopbackHost + `|` + reference + `)` +
		`(:([0-9]{1,5}|` + reference + `))?(/` + reference + `)*` + usualPath + `$`)
	// referenceWithDefault is ${NAME:-default}.
	referenceWithDefault = lazyregexp.New(`^\$\{([A-Z_][A-Z0-9_]*):?-([^${}]*)\}$`)
	bareReference        = lazyregexp.New(`\$[A-Z_][A-Z0-9_]*`)
)

var (
	timeZone = lazyregexp.New(`^(Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc)(/[A-Z][A-Za-z_]{1,14}){1,2}$`)
	locale   = lazyregexp.New(`^([a-z]{2}([_-][A-Za-z]{2})?|C)(\.(UTF-8|utf8))?$`)
	version  = lazyregexp.New(`^(v?[0-9]{1,3}(\.[0-9]{1,3}){0,2}|20[0-9]{2}-[01][0-9]-[0-3][0-9])$`)
	// shapeByLastWord has the values that are harmless only under a name that ends in that word.
	shapeByLastWord = map[string]*lazyregexp.Regexp{
		"TZ": timeZone, "TIMEZONE": timeZone, "ZONE": timeZone, "LOCALE": locale, "LANG": locale, "LANGUAGE": locale, "VERSION": version,
	}
)

// isHarmless reports whether a variable is clearly no secret. Either its value only
// refers to other variables, or its name is ordinary and its value is a common word, a
// small number, a loopback address or the like. It wrongly passes a secret of up to five
// digits under an ordinary name.
func isHarmless(name, value string) bool {
	if onlyReferences.MatchString(value) {
		return true
	}
	if match := referenceWithDefault.FindStringSubmatch(value); match != nil {
		return match[2] == "" || isHarmless(name, match[2]) && isHarmless(match[1], match[2])
	}
	if isSecretName(name) && !isSettingName(name) {
		return false
	}
	if shape := shapeByLastWord[lastWord(name)]; shape != nil && shape.MatchString(value) {
		return true
	}
	lower := strings.ToLower(value)
	return slices.Contains(harmlessWords, lower) || smallNumber.MatchString(lower) ||
		loopbackAddress.MatchString(lower) || cloudRegion.MatchString(lower) || builtAddress.MatchString(value)
}

// withBraces writes each $NAME in value as ${NAME}, if that variable is defined. Any
// other $NAME is more likely part of a password.
func withBraces(value string, defined map[string]bool) string {
	return bareReference.ReplaceAllStringFunc(value, func(text string) string {
		if !defined[text[1:]] {
			return text
		}
		return "${" + text[1:] + "}"
	})
}

// isSettingName reports whether a name is that of a setting, whatever else is in it.
func isSettingName(name string) bool {
	upper := strings.ToUpper(name)
	return slices.Contains(settingWords, lastWord(upper)) || hasAnySuffix(upper, []string{"_EXPIRES_IN", "MAX_TOKENS"})
}

// lastWord returns what follows the last separator of a name, in upper case.
func lastWord(name string) string {
	return strings.ToUpper(name[strings.LastIndexAny(name, "_.-")+1:])
}

// isSecretName reports whether the name of a variable suggests that it holds a secret.
func isSecretName(name string) bool {
	name = strings.ToUpper(name)
	words := strings.FieldsFunc(name, func(r rune) bool { return r < 'A' || r > 'Z' })
	return slices.ContainsFunc(secretSubstrings, func(part string) bool { return strings.Contains(name, part) }) ||
		slices.ContainsFunc(words, func(word string) bool { return hasAnySuffix(word, secretWordEndings) })
}
