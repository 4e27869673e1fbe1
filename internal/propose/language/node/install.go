package node

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// needsNoSources matches a command that works on the inputs of an install, or that does nothing without .git.
var needsNoSources = lazyregexp.New(`^(npx (-y |--yes )?)?(husky( install)?( [\w.-]*[./][\w./-]+)?|simple-git-hooks|is-ci|patch-package|only-allow \w+|true|exit 0)$`)

// withoutOwnScripts is a script for node. It runs the command in its arguments while no package.json
// in the tree has scripts. No package manager has an option that skips those, and runs the dependencies' own.
// It opens with a comment, since progress lines, `du` and project.json all show the start of a step's command.
const withoutOwnScripts = `/* Installs the dependencies. The install scripts of the project itself need its sources, so setup runs those. */ ` +
	`const fs = require('fs'), {spawnSync} = require('child_process'), kept = new Map(); ` +
	`const found = spawnSync('find', ['.', '-name', 'node_modules', '-prune', '-o', '-name', 'package.json', '-print0']); ` +
	`for (const file of String(found.stdout).split('\0')) try { ` +
	`const text = fs.readFileSync(file, 'utf8'), {scripts, ...rest} = JSON.parse(text.trim()); ` +
	`fs.writeFileSync(file, JSON.stringify(rest)); kept.set(file, text) } catch {} ` +
	`const ran = spawnSync(process.argv[1], process.argv.slice(2), {stdio: 'inherit'}); ` +
	`kept.forEach((text, file) => fs.writeFileSync(file, text)); ` +
	`if (ran.status === null) console.error(process.argv[1] + ': ' + (ran.error ? ran.error.message : 'killed by ' + ran.signal)); ` +
	`process.exitCode = ran.status === null ? 1 : ran.status`

// addInstall adds the commands that install the package manager, and then the project's dependencies.
//
// An install step has no sources. Where the project's own packages need them, the step installs only the
// dependencies, and setup lets the package manager install again. That finds nothing to download or compile. It runs the
// packages' scripts and links their programs, in the order and with the variables of a clean install.
func (p *project) addInstall(r *language.Recipe) {
	pm := p.manager
	pm.addItself(r, p.dir)
	inputs, areKnown := p.installInputs()
	switch {
	case !areKnown || p.needsSources() && !p.canInstallAgain():
		r.Setup = append(r.Setup, pm.install())
	case p.needsSources():
		r.AddStep(slices.Concat([]string{"node", "-e", withoutOwnScripts}, pm.install()), inputs...)
		r.Setup = append(r.Setup, pm.installAgain())
	default:
		r.AddStep(pm.install(), inputs...)
	}
}

// needsSources reports whether an install does something for the project's own packages that takes more than their manifests.
func (p *project) needsSources() bool {
	// A committed .pnp.cjs would hide the one that the step writes.
	return p.manager.readsSources(p.dir, p.root) || p.linkedNeedSources() || p.dir.FirstExisting(".pnp.cjs", ".pnp.js") != ""
}

// linkedNeedSources is needsSources for the members, and for the dependencies that are links to directories.
func (p *project) linkedNeedSources() bool {
	for dir, file := range p.linkedPackages() {
		// A program is linked, and made executable, only if its file is there.
		if p.manager.readsSources(p.dir.Sub(dir), file) || file.at("bin") != nil || file.at("directories", "bin") != nil {
			return true
		}
	}
	return false
}

// canInstallAgain is false for Yarn 1 if members need sources: when nothing has changed, it passes them over.
func (p *project) canInstallAgain() bool {
	return p.manager.name != "yarn" || p.manager.isModernYarn() || !p.linkedNeedSources()
}

// lifecycleScripts returns the scripts that the package manager may run for the project's own packages when it installs.
func (pm packageManager) lifecycleScripts() []string {
	if pm.isModernYarn() {
		return []string{"preinstall", "install", "postinstall"}
	}
	return strings.Fields("pnpm:devPreinstall preinstall install postinstall prepublish preprepare prepare postprepare")
}

// readsSources reports whether the package in dir has an install script that may read its sources.
func (pm packageManager) readsSources(dir source.Dir, file packageFile) bool {
	if dir.Has("binding.gyp") { // which stands for the script "node-gyp rebuild"
		return true
	}
	for _, name := range pm.lifecycleScripts() {
		for command := range strings.FieldsFuncSeq(file.script(name), func(r rune) bool { return strings.ContainsRune("&|;", r) }) {
			if !needsNoSources.MatchString(strings.TrimSpace(command)) {
				return true
			}
		}
	}
	return false
}
