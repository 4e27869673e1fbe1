package config

import (
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
)

// A key is one setting. Adding one takes a field in Settings and a row in keys.
type key struct {
	name     string // dotted
	hostOnly bool   // it reaches into the host, so a repository's file cannot set it
	read     func(*loader, *node) error
}

// keys are read in this order, whatever the order in the file.
var keys = []key{
	{name: "version", read: readVersion},
	{name: "allowed_domains", read: readAllowedDomains},
	{name: "revoked_domains", hostOnly: true, read: func(l *loader, n *node) error {
		return n.commaList().appendStrings(&l.RevokedDomains, rule.Normalize)
	}},
	{name: "secrets", hostOnly: true, read: readSecrets},
	{name: "private_domains", hostOnly: true, read: func(l *loader, n *node) error {
		list := &l.PrivateDomains
		if l.inSection {
			list = &l.ForCheckout.PrivateDomains
		}
		return n.commaList().appendStrings(list, parsePrivateDomain)
	}},
	{name: "map_hosts", hostOnly: true, read: func(l *loader, n *node) error {
		list := &l.MapHosts
		if l.inSection {
			list = &l.ForCheckout.MapHosts
		}
		return n.appendStrings(list, func(s string) (string, error) {
			m, err := rule.ParseMapping(s)
			return m.String(), err
		})
	}},
	{name: "mounts", hostOnly: true, read: func(l *loader, n *node) error {
		return n.appendStrings(&l.Mounts, l.source.parseMount)
	}},
	{name: "image.base", read: func(l *loader, n *node) (err error) {
		l.Image.Containerfile = "" // one from a lower layer would outrank this base
		l.Image.Base, err = parseString(n, l.parseImage)
		if l.inProject {
			l.request.base, l.UntrustedImage = l.Image.Base, true
		}
		return err
	}},
	{name: "image.containerfile", read: func(l *loader, n *node) (err error) {
		if l.inProject {
			l.request.containerfile, err = parseString(n, l.source.projectContainerfile)
		} else {
			l.Image.Containerfile, err = parseString(n, l.source.hostPath)
		}
		return err
	}},
	{name: "setup", read: readSetup},
	{name: "checks.lane", read: readChecks},
	{name: "checks.test_paths", read: func(l *loader, n *node) error {
		l.TestPaths = append([]string{}, l.TestPaths...) // an empty list replaces the default too
		return n.appendStrings(&l.TestPaths, lane.ParseTestPath)
	}},
	{name: "database", read: readDatabase},
	{name: "env.visible", read: func(l *loader, n *node) error {
		if l.inProject {
			return n.appendStrings(&l.request.visible, parseVariableName)
		}
		return n.appendStrings(&l.EnvVisible, parseVariableName)
	}},
	{name: "env.pass", hostOnly: true, read: func(l *loader, n *node) error {
		return n.appendStrings(&l.EnvPass, func(s string) (string, error) { return s, secrets.CheckEnv(s) })
	}},
	{name: "git.strict", read: func(l *loader, n *node) error {
		strict, ok := n.scalar.(bool)
		if !ok {
			return n.mustBe("true or false")
		}
		l.GitStrict = strict || l.GitStrict && l.inProject // a repository can only tighten it
		return nil
	}},
	{name: memoryLimit.key, read: memoryLimit.read},
	{name: cpusLimit.key, read: cpusLimit.read},
	{name: pidsLimit.key, read: pidsLimit.read},
	{name: timeoutLimit.key, read: timeoutLimit.read},
	{name: diskLimit.key, read: diskLimit.read},
	{name: "channels", hostOnly: true, read: readChannels},
	{name: "tools.create_tool", hostOnly: true, read: readCreateTool},
	{name: "search", hostOnly: true, read: readSearch},
	{name: "repositories", hostOnly: true, read: func(_ *loader, n *node) error {
		if n.parent.parent != nil {
			return n.errorf("belongs at the top of the file")
		}
		return nil // readUserFile takes this repository's section as a layer of its own
	}},
	{name: "$schema"}, // for editors; Laneward does not read it
}

// unsupportedCheckKeys are top-level keys under which some settings files
// declare checks. Laneward runs none of them. They get a warning of their own
// and never an error, whatever they hold, so that such a file still loads.
var unsupportedCheckKeys = []string{"reader", "clean_run"}

func readAllowedDomains(l *loader, n *node) error {
	var entries []string
	if err := n.commaList().appendStrings(&entries, rule.Normalize); err != nil {
		return err
	}
	if l.inProject {
		l.request.domains = entries
		l.UntrustedDomains = without(slices.Clone(entries), l.AllowedDomains)
	} else { // the person's word for one repository outranks their word for all
		l.RevokedDomains = without(l.RevokedDomains, entries)
	}
	l.AllowedDomains = append(l.AllowedDomains, entries...)
	return nil
}

func readVersion(_ *loader, n *node) error {
	switch version, _ := n.number(); {
	case version > 1:
		return n.errorf("this file is version %v, newer than this Laneward, which reads version 1", version).
			Hint("upgrade Laneward")
	case version != 1:
		return n.mustBe("the number 1, without quotes")
	}
	return nil
}

// readSetup puts a layer's commands first, so that the repository's have
// installed what the person's may need.
func readSetup(l *loader, n *node) error {
	if !n.isList() {
		return n.mustBe("a list of commands").Hint(`write it as [["npm", "ci"]]`)
	}
	var commands [][]string
	for _, item := range n.children {
		if !item.isList() {
			return item.mustBe("a list of commands, each a list of arguments").
				Hint(`write it as [["npm", "ci"]], or [["sh", "-c", "..."]] for a shell`)
		}
		argv, err := item.command()
		if err != nil {
			return err
		}
		commands = append(commands, argv)
	}
	l.Setup = append(commands, l.Setup...)
	return nil
}

// readChecks puts a layer's checks first, in place of lower ones of the same name.
func readChecks(l *loader, n *node) error {
	if !n.isList() {
		return n.mustBe("a list of checks").Hint("write it as [%s]", exampleCheck)
	}
	var checks []Check
	named := make(map[string]bool)
	for _, item := range n.children {
		check, err := l.readCheck(item)
		if err != nil {
			return err
		}
		if named[check.Name] {
			return item.errorf("two checks are named %q", check.Name)
		}
		if l.inProject {
			l.capCheck(&check)
		}
		named[check.Name] = true
		checks = append(checks, check)
	}
	l.Checks = slices.Concat(checks, slices.DeleteFunc(l.Checks, func(c Check) bool { return named[c.Name] }))
	return nil
}

const exampleCheck = `{"name": "test", "command": ["npm", "test"]}`

func (l *loader) readCheck(n *node) (check Check, err error) {
	if !n.isObject() {
		return Check{}, n.mustBe("an object").Hint("write each check as %s", exampleCheck)
	}
	name, command := n.member("name"), n.member("command")
	if name == nil || command == nil {
		return Check{}, n.errorf(`a check needs "name" and "command"`).Hint("write each check as %s", exampleCheck)
	}
	if check.Name, err = parseString(name, parseCheckName); err != nil {
		return Check{}, err
	}
	if check.Command, err = command.command(); err != nil {
		return Check{}, err
	}
	check.Timeout = l.checkTimeout
	if timeout := n.member("timeout"); timeout != nil {
		if check.Timeout, err = parseString(timeout.numberAsString(), ParseTimeout); err != nil {
			return Check{}, err
		}
	}
	return check, l.reportUnknown(n, "", []string{"name", "command", "timeout"})
}
