package secrets

import (
	"bytes"
	"fmt"
	"iter"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A keyFormat is how one service's keys look. Searching for the prefix is much quicker
// than matching a pattern against a whole file.
type keyFormat struct {
	what   string
	prefix string
	rest   *lazyregexp.Regexp // matches from the end of the prefix
}

func format(what, prefix, rest string) keyFormat {
	return keyFormat{what, prefix, lazyregexp.New(`^` + rest)}
}

var keyFormats = []keyFormat{
	format("an AWS key", "AKIA", `[A-Z0-9]{16}\b`),
	format("a GitHub token", "gh", `[pousr]_[A-Za-z0-9]{36,}`),
	format("a GitHub token", "github_pat_", `\w{60,}`),
	format("a GitLab token", "glpat-", `[\w-]{20,}`),
	format("a Stripe key", "sk_live_", `[A-Za-z0-9]{16,}`),
	format("a Stripe key", "rk_live_", `[A-Za-z0-9]{16,}`),
	format("an Anthropic key", "sk-ant-", `[\w-]{32,}`),
	format("an OpenAI key", "sk-", `(proj|svcacct|admin)-[\w-]{32,}`),
	format("a Slack token", "xox", `[abpr]-[0-9]{8,}-[\w-]{16,}`),
	format("a Slack webhook", "hooks.slack.com/services/", `T\w{8,}/B\w{8,}/\w{20,}`),
	format("an npm token", "npm_", `[A-Za-z0-9]{36}\b`),
	format("a PyPI token", "pypi-AgE", `[\w-]{50,}`),
	format("a SendGrid key", "SG.", `[\w-]{22}\.[\w-]{43}`),
	format("a Google client secret", "GOCSPX-", `[\w-]{28}`),
}

// privateKey takes two lines of a key, since the first is the same in all OpenSSH keys of one type.
var privateKey = format("a private key", "PRIVATE KEY-----", `(\s|\\r|\\n)+[A-Za-z0-9+/]{60,}((\s|\\r|\\n)+[A-Za-z0-9+/]+)?`)

// maxKeyLength is how much of a file is matched after a key's prefix.
const maxKeyLength = 256

var (
	// madeUp matches the words by which people mark a value as not real.
	madeUp = lazyregexp.New(`(?i)example|sample|dummy|fake|mock|test|change|replace|your|placeholder|insecure|todo|local|xxxx|000000|\.\.\.|[<${]`)
	// samplePath matches the files that usually hold keys made for the purpose.
	samplePath = lazyregexp.New(`(?i)(^|[/._-])(tests?|testing|testdata|specs?|e2e|fixtures?|mocks?|examples?|samples?|demos?|docs?|vendor|node_modules|third_party)([/._-]|$)`)
	// developmentFile matches the .env files whose secrets are usually made up.
	developmentFile = lazyregexp.New(`(?i)\.(test|testing|ci|e2e|dev|development|defaults?|docker)(\.|$)`)
)

// DescribeSecret says which secret a committed file seems to hold, such as "an AWS
// key", or returns "". name is the file's path. It never quotes the secret.
//
// It prefers missing a secret to a false alarm. It finds the values in known, the keys
// of well-known services, private keys outside tests and examples, and the likely
// secrets of a .env file.
func DescribeSecret(name string, content []byte, known *Known) string {
	for what := range findSecrets(name, content, known) {
		return what
	}
	return ""
}

// findSecrets yields each secret that DescribeSecret finds, as its description and its text.
func findSecrets(name string, content []byte, known *Known) iter.Seq2[string, string] {
	return func(yield func(what, text string) bool) {
		for _, v := range known.values {
			if bytes.Contains(content, []byte(v.text)) && !yield("the value of your "+v.name, v.text) {
				return
			}
		}
		for _, f := range formatsFor(name) {
			for key := range f.keysIn(content) {
				if !yield(f.what, key) {
					return
				}
			}
		}
		for _, v := range secretVariables(name, content) {
			if !yield(fmt.Sprintf("a secret in %.60s", v.Name), v.Value) {
				return
			}
		}
	}
}

// formatsFor returns the formats of the keys to look for in a file.
func formatsFor(name string) []keyFormat {
	if samplePath.MatchString(name) {
		return keyFormats
	}
	return append(slices.Clip(keyFormats), privateKey)
}

// secretVariables returns the likely secrets of a .env file that is no template or sample.
func secretVariables(name string, content []byte) []Var {
	base := path.Base(name)
	if !IsEnvFile(base) || IsTemplate(base) || samplePath.MatchString(path.Dir(name)) {
		return nil
	}
	vars, _ := ParseEnvFile(name, content) // the formats of keys are searched for in any case
	return slices.DeleteFunc(vars, func(v Var) bool {
		return !LooksReal(v) || !looksGenerated(v.Value) && developmentFile.MatchString(base)
	})
}

// keysIn yields the keys of this format in content that are not plainly made up.
func (f keyFormat) keysIn(content []byte) iter.Seq[string] {
	return func(yield func(string) bool) {
		for from := 0; ; {
			i := bytes.Index(content[from:], []byte(f.prefix))
			if i < 0 {
				return
			}
			start := from + i
			from = start + len(f.prefix)
			if start > 0 && strings.IndexByte(wordChars+"+", content[start-1]) >= 0 {
				continue // the middle of a word, or of base64
			}
			rest := f.rest.Find(content[from:min(len(content), from+maxKeyLength)])
			if rest != nil && !madeUp.Match(rest) && !yield(f.prefix+string(rest)) {
				return
			}
		}
	}
}

// minRealLength is the length of the shortest value that LooksReal takes for a secret.
const minRealLength = 8

// realSecretName matches the names that can hardly hold anything but a secret.
var realSecretName = lazyregexp.New(`(?i)(SECRET|TOKEN|PASSWORD|PASSWD|PASS|KEY|KEY_BASE)$`)

// publicName matches the variables that are meant to be published, as in a web page.
var publicName = lazyregexp.New(`(?i)PUBLIC|PUBLISHABLE|ANON|SITE_?KEY|^(VITE|REACT_APP)_`)

// LooksReal reports whether a variable is probably a real secret, and not a setting or
// a value that was made up for development.
func LooksReal(v Var) bool {
	secret := v.Value
	if u, err := url.Parse(v.Value); err == nil && u.User != nil {
		isRemote := strings.Contains(u.Hostname(), ".") && !loopbackAddress.MatchString(u.Hostname())
		if !isRemote {
			return false
		}
		secret, _ = u.User.Password()
	} else if !realSecretName.MatchString(v.Name) || publicName.MatchString(v.Name) {
		return false
	}
	return len(secret) >= minRealLength && !commonPassword.MatchString(secret) && !madeUp.MatchString(secret)
}
