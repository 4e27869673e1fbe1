package config

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// ParseSecret checks the NAME=DOMAIN of --secret, and returns it normalised. Its
// errors quote neither part, in case the person typed the secret's value there.
func ParseSecret(entry string) (string, error) {
	name, domain, _ := strings.Cut(entry, "=")
	if err := secrets.CheckName(name); err != nil {
		return "", err
	}
	domain, err := parseSecretDomain(domain)
	return name + "=" + domain, err
}

func parseSecretDomain(s string) (string, error) {
	r, err := rule.Parse(s)
	// A secret's value can pass for a one-word host, and a slash in it for the start of a path.
	if err != nil || r.Port == 0 && !strings.ContainsAny(r.Host, ".:") {
		return "", fault.Input("a secret is bound to a domain such as api.example.test").
			Hint("write NAME=DOMAIN; the value goes in with: laneward secret set NAME")
	}
	return r.String(), nil
}

const exampleSecrets = `{"NAME": "api.example.test"}, or {"NAME": {"domains": [...], "command": [...]}}`

// readSecrets adds a layer's bindings. Each replaces an earlier layer's binding of the same name.
func readSecrets(l *loader, n *jsondoc.Node) error {
	if !n.IsObject() {
		return n.MustBe("an object").Hint("write it as %s", exampleSecrets)
	}
	for _, item := range n.Children {
		if err := secrets.CheckName(item.Name); err != nil {
			return n.Errorf("%w", err) // item.errorf would print the name, which may be a pasted value
		}
		binding, err := l.readBinding(item)
		if err != nil {
			return err
		}
		if l.inSection {
			l.CheckoutGrants.Secrets = append(l.CheckoutGrants.Secrets, binding.Name)
		}
		l.Secrets = slices.DeleteFunc(l.Secrets, func(earlier secrets.Binding) bool { return earlier.Name == binding.Name })
		l.Secrets = append(l.Secrets, binding)
	}
	return nil
}

// readBinding reads one secret: either its domains alone, or an object with "domains" and its options.
func (l *loader) readBinding(n *jsondoc.Node) (binding secrets.Binding, err error) {
	binding.Name = n.Name
	domains := n
	if n.IsObject() {
		domains = n.Member("domains")
		if domains == nil {
			return binding, n.Errorf(`a secret needs "domains"`).Hint("write it as %s", exampleSecrets)
		}
		if command := n.Member("command"); command != nil {
			if binding.Command, err = command.Command(); err != nil {
				return binding, err
			}
		}
		if others := n.Member("other_credentials"); others != nil {
			if binding.OtherCredentials, err = others.Boolean(); err != nil {
				return binding, err
			}
		}
		if err := l.reportUnknownKeys(n, "", []string{"domains", "command", "other_credentials"}); err != nil {
			return binding, err
		}
	}
	err = entryList(domains).AppendStrings(&binding.Domains, parseSecretDomain)
	return binding, err
}
