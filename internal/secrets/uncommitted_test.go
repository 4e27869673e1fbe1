package secrets

import (
	"strings"
	"testing"
)

func TestDescribeUncommitted(t *testing.T) {
	var known Known
	known.Add("TOKEN", "a1b2c3d4")
	known.Add("SHARED", "committed-value")
	committedKey, newKey := "sk_live_"+strings.Repeat("a1", 10), "sk_live_"+strings.Repeat("b2", 10)
	isCommitted := func(text string) bool { return text == "committed-value" || text == committedKey }
	for _, c := range []struct{ name, content, want string }{
		{"src/a.js", "nothing", ""},
		{"home/.netrc", "", "named like a file of credentials"},
		{"src/a.js", "committed-value " + committedKey, ""},
		{"src/a.js", "committed-value a1b2c3d4", "the value of your TOKEN"},
		{"src/a.js", committedKey + " " + newKey, "a Stripe key"},
		{".env.example", "PORT=3000\nAPI_KEY=your-key-here\nMODE=fancy\nSECRET=committed-value\n", ""},
		{".env.example", "SALT=pepperoni7\n", "a secret in SALT"},
		{".env.example", "DSN=postgres://me:Xy12ab34@db.example.test/a\n", "a secret in DSN"},
		{".env.example", "A='open\n", "not readable as a .env file"},
	} {
		if got := DescribeUncommitted(c.name, []byte(c.content), &known, isCommitted); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.name, c.content, got, c.want)
		}
	}
}

// The first line of every OpenSSH key of one type is the same.
func TestACommittedPrivateKeyDoesNotVouchForAnother(t *testing.T) {
	key := func(secret string) string {
		return "-----BEGIN OPENSSH PRIVATE" + " KEY-----\n" + strings.Repeat("b3Bl", 17) + "\n" + secret + "\n-----END OPENSSH PRIVATE KEY-----\n"
	}
	isCommitted := func(text string) bool { return strings.Contains(key("Zml4dHVyZQ"), text) }
	for content, want := range map[string]string{
		key("Zml4dHVyZQ"):                 "",
		key("cmVhbA"):                     "a private key",
		key("Zml4dHVyZQ") + key("cmVhbA"): "a private key",
	} {
		if got := DescribeUncommitted("deploy/server", []byte(content), &Known{}, isCommitted); got != want {
			t.Errorf("got %q, want %q for %s", got, want, content)
		}
	}
}
