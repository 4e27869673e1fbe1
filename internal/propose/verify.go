package propose

import (
	"regexp"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// draftPosition matches the place that an error names in a draft, which the person never sees.
var draftPosition = lazyregexp.New(`^` + regexp.QuoteMeta(config.ProjectFile) + `[:\d]* `)

// dropWhatDoesNotLoad leaves out, as a problem, each part that is made of a repository's
// values and that the settings refuse. With it, the file would stop every command.
func (p *Proposal) dropWhatDoesNotLoad(checkout string) {
	settings := config.Source{Checkout: checkout, Getenv: func(string) string { return "" }}
	all := p.Project
	kept := newProposal().Project
	for _, part := range []struct {
		name string
		add  func(to *Project)
	}{
		{"the checks", func(to *Project) { to.Checks = all.Checks }},
		{"install", func(to *Project) { to.Install = all.Install }},
		{"setup", func(to *Project) { to.Setup = all.Setup }},
		{"the allowed hosts", func(to *Project) { to.AllowedDomains = all.AllowedDomains }},
		{"the image", func(to *Project) { to.Image.Base = all.Image.Base }},
		{"the packages", func(to *Project) { to.Image.Packages = all.Image.Packages }},
		{all.Image.Containerfile, func(to *Project) {
			to.Image.Containerfile, to.Image.Target, to.Image.Args = all.Image.Containerfile, all.Image.Target, all.Image.Args
		}},
		{"the variables", func(to *Project) { to.Env = all.Env }},
		{"the database's settings", func(to *Project) { to.Database = all.Database }},
		{"the services", func(to *Project) { to.Services = all.Services }},
	} {
		draft := kept
		part.add(&draft)
		err := settings.CheckProject(draft.Text())
		if err == nil {
			kept = draft
			continue
		}
		p.problem("left out %s, which would not load: %s", part.name, draftPosition.ReplaceAllString(err.Error(), ""))
		for i := range p.Found {
			p.Found[i].Ready = false
		}
	}
	p.Project = kept
}
