package secrets

import (
	"path"
	"slices"
	"strings"
)

// The usual names of files that hold credentials, in lower case.
var (
	credentialNames = strings.Fields(`.npmrc .yarnrc.yml .netrc _netrc .pypirc .pgpass .my.cnf .git-credentials .htpasswd
		.envrc .dev.vars .vault-token .dockercfg auth.json credentials credentials.json credentials.toml kubeconfig`)
	credentialPrefixes = strings.Fields(`.env. .env- .env_ ..env. id_rsa id_dsa id_ecdsa id_ed25519`)
	credentialSuffixes = strings.Fields(`.env .env~ .pem .key .p8 .p12 .pfx .ppk .jks .keystore .tfvars .tfstate .tfstate.backup`)
	credentialDirs     = strings.Fields(`.ssh .gnupg .aws .kube .docker`)
)

// IsCredentialFile reports whether a slash-separated path usually holds secrets: a
// .env file in any format, a tool's login, or a key. It looks only at the name.
func IsCredentialFile(name string) bool {
	dir, base := path.Split(strings.ToLower(name))
	switch {
	case slices.Contains(credentialNames, base), hasAnySuffix(base, credentialSuffixes):
		return true
	case slices.ContainsFunc(credentialPrefixes, func(prefix string) bool { return strings.HasPrefix(base, prefix) }):
		return true
	}
	return slices.ContainsFunc(credentialDirs, func(d string) bool { return strings.Contains("/"+dir, "/"+d+"/") })
}
