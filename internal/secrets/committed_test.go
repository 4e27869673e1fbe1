package secrets

import (
	"strings"
	"testing"
)

func TestDescribeSecret(t *testing.T) {
	// The keys are put together here, so that no scanner takes this file for a leak.
	random := strings.Repeat("q7Zp", 9)
	aws := "AKIA" + strings.ToUpper(random[:16])
	pem := "-----BEGIN RSA PRIVATE KEY-----\n" + random + random + "\n"
	var known Known
	known.Add("MAIL_KEY", "k-4471-pqzm")
	for _, tc := range []struct{ name, content, want string }{
		{"src/config.js", "const id = '" + aws + "'", "an AWS key"},
		{"test/api.sh", "high=1 TOKEN=ghp_" + random, "a GitHub token"},
		{".env.example", "STRIPE=sk_live_" + random, "a Stripe key"},
		{"deploy/id", pem, "a private key"},
		{"account.json", strings.ReplaceAll(pem, "\n", `\n`), "a private key"},
		{"notes.md", "use k-4471-pqzm", "the value of your MAIL_KEY"},
		{".env", "PORT=1\nDB_PASSWORD=horse-battery", "a secret in DB_PASSWORD"},
		{".env.production", "URL=postgres://me:" + random + "@db.example.test/app", "a secret in URL"},
		{".env.test", "API_KEY=" + random, "a secret in API_KEY"},

		{"README.md", "AKIA" + "IOSFODNN7EXAMPLE ghp_" + strings.Repeat("x", 36), ""},
		{"image.svg", "base64,Zm9v" + aws, ""},
		{"pem.go", `const header = "-----BEGIN PRIVATE KEY-----"`, ""},
		{"testdata/server.key", pem, ""},
		{"tls_test.go", pem, ""},
		{".env.test", "JWT_SECRET=horse-battery\nAPI_KEY=test-" + random, ""},
		{".env.example", "API_KEY=" + random, ""},
		{".env", "DB_PASSWORD=postgres\nSECRET=change-me-now\nNEXT_PUBLIC_KEY=" + random + "\nURL=postgres://me:" + random + "@db/app", ""},
	} {
		if got := DescribeSecret(tc.name, []byte(tc.content), &known); got != tc.want {
			t.Errorf("%s with %q: got %q, want %q", tc.name, tc.content, got, tc.want)
		}
	}
}
