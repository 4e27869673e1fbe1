package config

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// ParseSecret reads the NAME=DOMAIN of --secret. Its errors quote neither, in
// case the person gave the value.
func ParseSecret(entry string) (string, error) {
	name, domain, _ := strings.Cut(entry, "=")
	if err := secrets.CheckName(name); err != nil {
		return "", err
	}
	domain, err := parseSecretDomain(domain)
	return name + "=" + domain, err
}

func parseSecretDomain(s string) (string, error) {
	domain, err := rule.Normalize(s)
	if err != nil || rule.IsPreset(domain) || !strings.ContainsAny(domain, ".:") {
		return "", fault.Input("a secret is bound to a domain such as api.example.test").
			Hint("write NAME=DOMAIN; the value goes in with: laneward secret set NAME")
	}
	return domain, nil
}

// readSecrets puts a layer's bindings in place of lower ones of the same name.
func readSecrets(l *loader, n *node) error {
	const example = `{"NAME": "api.example.test"}, or {"NAME": {"domains": [...], "command": [...]}}`
	if !n.isObject() {
		return n.mustBe("an object").Hint("write it as %s", example)
	}
	for _, item := range n.children {
		b, domains := secrets.Binding{Name: item.name}, item
		err := secrets.CheckName(b.Name)
		if err != nil {
			return n.errorf("%w", err)
		}
		if item.isObject() {
			if domains = item.member("domains"); domains == nil {
				return item.errorf(`a secret needs "domains"`).Hint("write it as %s", example)
			}
			if command := item.member("command"); command != nil {
				if b.Command, err = command.command(); err != nil {
					return err
				}
			}
			if err := l.reportUnknown(item, "", []string{"domains", "command"}); err != nil {
				return err
			}
		}
		if err := domains.commaList().appendStrings(&b.Domains, parseSecretDomain); err != nil {
			return err
		}
		if l.inSection {
			l.ForCheckout.Secrets = append(l.ForCheckout.Secrets, b.Name)
		}
		l.Secrets = append(slices.DeleteFunc(l.Secrets, func(lower secrets.Binding) bool { return lower.Name == b.Name }), b)
	}
	return nil
}
