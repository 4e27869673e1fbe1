package config

import (
	"slices"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/secrets"
)

// A key is one setting. To add one, add a field to Settings and a row to keys.
type key struct {
	name         string // dotted, as in "image.base"
	userFileOnly bool   // the key gives access to the host, so a project file cannot set it
	// read applies the key's value to the loader. If it is nil, the key is accepted and ignored.
	read func(*loader, *jsondoc.Node) error
}

// keys are read in this order, whatever the order in the file.
var keys = []key{
	{name: "version", read: readVersion},
	{name: allowedKey, read: readAllowedDomains},
	{name: revokedKey, userFileOnly: true, read: func(l *loader, n *jsondoc.Node) error {
		return entryList(n).AppendStrings(&l.RevokedDomains, ParseEntry)
	}},
	{name: "secrets", userFileOnly: true, read: readSecrets},
	{name: "private_domains", userFileOnly: true, read: readPrivateDomains},
	{name: "map_hosts", userFileOnly: true, read: readMapHosts},
	{name: "mounts", userFileOnly: true, read: func(l *loader, n *jsondoc.Node) error {
		return n.AppendStrings(&l.Mounts, l.source.parseMount)
	}},
	{name: "copy", userFileOnly: true, read: readCopy},
	{name: "agent_files", userFileOnly: true, read: readAgentFiles},
	{name: "image.base", read: readImageBase},
	{name: "image.containerfile", read: readContainerfile},
	{name: "image.args", read: readBuildArgs},
	{name: "image.target", read: readBuildTarget},
	{name: "image.packages", read: readPackages},
	{name: "install", read: readInstall},
	{name: "setup", read: readSetup},
	{name: "checks.lane", read: readChecks},
	{name: "checks.test_paths", read: readTestPaths},
	{name: "database", read: readDatabase},
	{name: "services", read: readServices},
	{name: "env.visible", read: readEnvVisible},
	{name: "env.set", read: readEnvSet},
	{name: "env.pass", userFileOnly: true, read: func(l *loader, n *jsondoc.Node) error {
		return n.AppendStrings(&l.EnvPass, func(s string) (string, error) { return s, secrets.CheckEnv(s) })
	}},
	{name: "git.strict", read: readGitStrict},
	{name: memoryLimit.key, read: memoryLimit.read},
	{name: cpusLimit.key, read: cpusLimit.read},
	{name: pidsLimit.key, read: pidsLimit.read},
	{name: timeoutLimit.key, read: timeoutLimit.read},
	{name: diskLimit.key, read: diskLimit.read},
	{name: tokensLimit.key, read: tokensLimit.read},
	{name: agentsKey, userFileOnly: true, read: readAgents},
	{name: "channels", userFileOnly: true, read: readChannels},
	{name: kubernetesKey, userFileOnly: true, read: readKubernetes},
	{name: "tools.create_tool", userFileOnly: true, read: func(l *loader, n *jsondoc.Node) (err error) {
		l.CreateTool, err = n.Boolean()
		return err
	}},
	{name: "search", userFileOnly: true, read: readSearch},
	{name: "vendor_search", userFileOnly: true, read: func(l *loader, n *jsondoc.Node) (err error) {
		l.VendorSearch, err = n.Boolean()
		return err
	}},
	// readUserFile reads the checkout's section as a layer of its own.
	{name: "repositories", userFileOnly: true, read: func(_ *loader, n *jsondoc.Node) error { return requireTopLevel(n) }},
	{name: "$schema"}, // for editors
}

// unsupportedCheckKeys are keys of a layer under which some settings files
// declare checks. Laneward runs none of those. The keys get a warning of their
// own and never an error, whatever they hold, so that such a file still loads.
var unsupportedCheckKeys = []string{"reader", "clean_run"}

// requireTopLevel refuses a key that stands in a checkout's section.
func requireTopLevel(n *jsondoc.Node) error {
	if n.Depth() > 1 {
		return n.Errorf("belongs at the top of the file")
	}
	return nil
}

func readVersion(_ *loader, n *jsondoc.Node) error {
	switch version, _ := n.Number(); {
	case version > 1:
		return n.Errorf("this file is version %v, newer than this Laneward, which reads version 1", version).
			Hint("upgrade Laneward")
	case version != 1:
		return n.MustBe("the number 1, without quotes")
	}
	return nil
}

func readAllowedDomains(l *loader, n *jsondoc.Node) error {
	var entries []string
	if err := entryList(n).AppendStrings(&entries, ParseEntry); err != nil {
		return err
	}
	if l.inProject {
		l.request.domains = entries
		l.UntrustedDomains = without(slices.Clone(entries), l.AllowedDomains)
	} else {
		// A checkout's section may allow an entry that the top of the user file revokes.
		l.RevokedDomains = without(l.RevokedDomains, entries)
	}
	l.AllowedDomains = append(l.AllowedDomains, entries...)
	return nil
}

func readPrivateDomains(l *loader, n *jsondoc.Node) error {
	list := &l.PrivateDomains
	if l.inSection {
		list = &l.CheckoutGrants.PrivateDomains
	}
	return entryList(n).AppendStrings(list, parsePrivateDomain)
}

func readMapHosts(l *loader, n *jsondoc.Node) error {
	list := &l.MapHosts
	if l.inSection {
		list = &l.CheckoutGrants.MapHosts
	}
	return n.AppendStrings(list, func(s string) (string, error) {
		mapping, err := rule.ParseMapping(s)
		return mapping.String(), err
	})
}

func readImageBase(l *loader, n *jsondoc.Node) error {
	base, err := jsondoc.ParseString(n, l.parseImage)
	if err != nil {
		return err
	}
	l.Image.Base = base
	l.Image.Build = Build{} // one from an earlier layer would be built in place of this image
	if l.inProject {
		l.request.base = base
		l.UntrustedImage = true
	}
	return nil
}

func readContainerfile(l *loader, n *jsondoc.Node) (err error) {
	if l.inProject {
		l.request.build.Containerfile, err = jsondoc.ParseString(n, l.source.parseProjectContainerfile)
	} else {
		l.Image.Build = Build{} // earlier arguments were for another file
		l.Image.Containerfile, err = jsondoc.ParseString(n, l.source.parseHostPath)
	}
	return err
}

// readSetup puts a layer's commands before those of earlier layers. The
// repository's commands then run first, and install what the person's may need.
func readSetup(l *loader, n *jsondoc.Node) error {
	if !n.IsList() {
		return n.MustBe("a list of commands").Hint(`write it as [["npm", "ci"]]`)
	}
	var commands [][]string
	for _, item := range n.Children {
		if hasInputs(item) {
			return item.Errorf("a setup command has no inputs").Hint(`move this step to "install"`)
		}
		if !item.IsList() {
			return item.MustBe("a list of commands, each a list of arguments").
				Hint(`write it as [["npm", "ci"]], or [["sh", "-c", "..."]] for a shell`)
		}
		argv, err := item.Command()
		if err != nil {
			return err
		}
		commands = append(commands, argv)
	}
	l.Setup = append(commands, l.Setup...)
	return nil
}

// readChecks puts a layer's checks before those of earlier layers, and drops an
// earlier check that has the same name as one of them.
func readChecks(l *loader, n *jsondoc.Node) error {
	if !n.IsList() {
		return n.MustBe("a list of checks").Hint("write it as [%s]", exampleCheck)
	}
	var checks []Check
	names := make(map[string]bool)
	for _, item := range n.Children {
		check, err := l.readCheck(item)
		if err != nil {
			return err
		}
		if names[check.Name] {
			return item.Errorf("two checks are named %q", check.Name)
		}
		if l.inProject {
			l.capCheckTimeout(&check)
		}
		names[check.Name] = true
		checks = append(checks, check)
	}
	earlier := slices.DeleteFunc(l.Checks, func(c Check) bool { return names[c.Name] })
	l.Checks = slices.Concat(checks, earlier)
	return nil
}

const exampleCheck = `{"name": "test", "command": ["npm", "test"]}`

func (l *loader) readCheck(n *jsondoc.Node) (check Check, err error) {
	if !n.IsObject() {
		return Check{}, n.MustBe("an object").Hint("write each check as %s", exampleCheck)
	}
	name, command := n.Member("name"), n.Member("command")
	if name == nil || command == nil {
		return Check{}, n.Errorf(`a check needs "name" and "command"`).Hint("write each check as %s", exampleCheck)
	}
	if check.Name, err = jsondoc.ParseString(name, parseCheckName); err != nil {
		return Check{}, err
	}
	if check.Command, err = command.Command(); err != nil {
		return Check{}, err
	}
	check.Timeout = l.checkTimeout
	if timeout := n.Member("timeout"); timeout != nil {
		if check.Timeout, err = jsondoc.ParseString(timeout.NumberAsString(), ParseTimeout); err != nil {
			return Check{}, err
		}
	}
	return check, l.reportUnknownKeys(n, "", []string{"name", "command", "timeout"})
}

func readTestPaths(l *loader, n *jsondoc.Node) error {
	if l.TestPaths == nil {
		l.TestPaths = []string{} // nil means the default, which even an empty list replaces
	}
	return n.AppendStrings(&l.TestPaths, lane.ParseTestPath)
}

func readEnvVisible(l *loader, n *jsondoc.Node) error {
	if l.inProject {
		return n.AppendStrings(&l.request.envVisible, parseVariableName)
	}
	return n.AppendStrings(&l.EnvVisible, parseVariableName)
}

// readGitStrict lets a project file turn git.strict on, but not off.
func readGitStrict(l *loader, n *jsondoc.Node) error {
	strict, err := n.Boolean()
	if err != nil {
		return err
	}
	if strict || !l.inProject {
		l.GitStrict = strict
	}
	return nil
}
