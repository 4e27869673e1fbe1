package propose

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

var (
	// cannotRun matches what needs root, another container, an editor, or a host that a lane has not been allowed.
	cannotRun = lazyregexp.New(`\b(sudo|su|apt|apt-get|apk|dnf|chown|docker|docker-compose|curl|wget|gh|code|corepack|nvm|rustup|playwright)\s|\bgit\s+(config|clone|lfs)\b`)
	// installsDependencies matches what install and setup do already, and in a way that leaves lock files as they are.
	installsDependencies = lazyregexp.New(`^((npm|pnpm|yarn|bun)( (i|install|ci)( --[\w=-]+)*)?|npm (i|install) (-g|--global) (pnpm|yarn|bun)\S*` +
		`|go mod (download|tidy)|cargo fetch|(uv sync|poetry install|pip3? install (--user )?-[er] ).*)$`)
	aptInstall  = lazyregexp.New(`^(?:sudo )?apt(?:-get)? (?:-\S+ )*install ([a-z0-9+. -]+)$`)
	aptUpdate   = lazyregexp.New(`^(?:sudo )?apt(?:-get)? (?:-\S+ )*update\b`)
	shellScript = lazyregexp.New(`[\w./-]+\.sh\b`)
)

// plainPrograms are in every image.
var plainPrograms = strings.Fields("cp mkdir touch ln echo chmod")

// addCreateCommands adds to setup what prepares a new development container, as far as a lane can run it.
func (p *Proposal) addCreateCommands(c *container) {
	if c == nil {
		return
	}
	for _, command := range c.config.Commands {
		for _, line := range splitCommands(command.Shell) {
			if why := p.addCreateCommand(c, line); why != "" {
				p.note("left out `%s` of %s: %s", line, command.Key, why)
			}
		}
	}
}

// splitCommands splits a line at &&, unless its parts may depend on each other through the shell.
func splitCommands(line string) (commands []string) {
	if strings.ContainsAny(line, "\"'`;|()\n") || strings.Contains(line, "cd ") || strings.Contains(line, "export ") || strings.Contains(line, "source ") {
		return []string{line}
	}
	for part := range strings.SplitSeq(line, "&&") {
		commands = append(commands, strings.Join(strings.Fields(part), " "))
	}
	return commands
}

// addCreateCommand adds one command, or returns why it does not.
func (p *Proposal) addCreateCommand(c *container, line string) (whyNot string) {
	withScripts := line
	for _, script := range shellScript.FindAllString(line, -1) {
		withScripts += "\n" + c.root.Text(strings.TrimPrefix(script, "/workspace/"))
	}
	program, _, _ := strings.Cut(line, " ")
	isInItsImage := p.Project.Image.Base != "" && p.Project.Image.Base == c.config.Image

	switch install := aptInstall.FindStringSubmatch(line); {
	case line == "" || aptUpdate.MatchString(line) || installsDependencies.MatchString(line):
	case install != nil:
		names := slices.DeleteFunc(strings.Fields(install[1]), func(word string) bool { return word[0] == '-' })
		if config.CheckPackages(names...) != nil {
			return "image.packages takes only plain names"
		}
		p.Project.Image.Packages = lists.AppendNew(p.Project.Image.Packages, names...)
	case cannotRun.MatchString(withScripts):
		return "a lane has no root, and reaches only the hosts that you allow"
	case !isInItsImage && !p.runsAlready(program) && !slices.Contains(plainPrograms, program):
		return "it may need programs of the devcontainer's own image"
	default:
		p.Project.Setup = append(p.Project.Setup, []string{"sh", "-c", line})
	}
	return ""
}

// runsAlready reports whether an install step, a setup command or a check starts program, so that a lane has it.
func (p *Proposal) runsAlready(program string) bool {
	commands := slices.Clone(p.Project.Setup)
	for _, step := range p.Project.Install {
		commands = append(commands, step.Command)
	}
	for _, check := range p.Project.Checks.Lane {
		commands = append(commands, check.Command)
	}
	return program != "sh" && slices.ContainsFunc(commands, func(argv []string) bool { return argv[0] == program })
}
