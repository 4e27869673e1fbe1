package secrets

import (
	"fmt"
	"path"
)

// DescribeUncommitted says why a file that is not committed must not reach a lane as it
// is, such as "an AWS key", or returns "". name is the file's path. It never quotes the secret.
//
// It goes by the file's name and by what DescribeSecret finds. A secret does not count if
// isCommitted reports true for its text, since every lane can read that anyway.
func DescribeUncommitted(name string, content []byte, known *Known, isCommitted func(text string) bool) string {
	isTemplate := IsTemplate(path.Base(name))
	if IsCredentialFile(name) && !isTemplate {
		return "named like a file of credentials"
	}
	for what, text := range findSecrets(name, content, known) {
		if !isCommitted(text) {
			return what
		}
	}
	if !isTemplate {
		return ""
	}
	// A template may be a copy of the real file that has yet to be cleaned.
	vars, err := ParseEnvFile(name, content)
	if err != nil {
		return "not readable as a .env file"
	}
	for _, v := range vars {
		if mayBeReal(v) && !isCommitted(v.Value) {
			return fmt.Sprintf("a secret in %.60s", v.Name)
		}
	}
	return ""
}

// mayBeReal is LooksReal with more doubt: it also takes any value that Known would look for, unless that is plainly made up.
func mayBeReal(v Var) bool {
	var known Known
	known.AddVariable(v.Name, v.Value)
	return LooksReal(v) || len(known.values) > 0 && !madeUp.MatchString(v.Value)
}
