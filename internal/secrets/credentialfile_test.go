package secrets

import (
	"strings"
	"testing"
)

func TestIsCredentialFile(t *testing.T) {
	for want, names := range map[bool]string{
		true:  ".env web/.ENV.local .env.json .env.local.swp prod.env .npmrc a/.netrc .pypirc tls/server.key id_ed25519 .aws/config",
		false: "src/build/plan.go environment.md .environment keys.go notes/key my.aws/config",
	} {
		for name := range strings.FieldsSeq(names) {
			if IsCredentialFile(name) != want {
				t.Errorf("IsCredentialFile(%q) is not %v", name, want)
			}
		}
	}
}
