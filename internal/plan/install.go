package plan

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/environ"
)

// Install is what the containers of install steps get. Other lanes use what those make,
// so they have nothing that is this lane's alone: no id, no service and nothing of the agent's.
type Install struct {
	Template  container.Template
	HomeFiles map[string]string
	// Surroundings is equal for two lanes if their steps get the same, apart from the image and the allowlist.
	Surroundings string
}

// planInstall starts Plan.Install from the lane's template as it is before the agent is planned.
func (b *builder) planInstall() {
	p := b.plan
	template, ofServices := p.Template, p.Services.Env()
	template.HostMounts = slices.Clone(template.HostMounts)
	template.Env = slices.DeleteFunc(slices.Clone(template.Env), func(entry string) bool {
		return slices.Contains(ofServices, entry) || environ.Name(entry) == container.LaneVariable
	})
	p.Install = Install{Template: template, HomeFiles: maps.Clone(p.HomeFiles)}
}

// finishInstall gives install steps the placeholders of the secrets that setup gets, and describes the whole.
func (b *builder) finishInstall() {
	p, install := b.plan, &b.plan.Install
	described := slices.DeleteFunc(slices.Clone(install.Template.Env), secrets.IsInherited)
	for _, secret := range p.Secrets {
		if entry := secret.Name + "=" + secret.Placeholder; slices.Contains(p.Template.Env, entry) {
			install.Template.Env = environ.Merge(install.Template.Env, []string{entry})
			described = append(described, secret.Name) // each lane has another placeholder
		}
	}
	for _, m := range install.Template.HostMounts {
		described = append(described, describeMount(m))
	}
	slices.Sort(described)
	// A mapped host may be a mock, whose packages no other lane must get.
	mapped := slices.Concat(p.Settings.MapHosts, b.lane.Spec.MapHosts)
	install.Surroundings = fmt.Sprintf("%q %q %t %q", described, install.HomeFiles, p.Settings.GitStrict, mapped)
}

// describeMount names a mount so that the text changes when a toolchain is upgraded in place.
func describeMount(m mounts.Mount) string {
	var text strings.Builder
	text.WriteString(m.Source + " " + m.Target)
	bin := filepath.Join(m.Source, "bin")
	programs, _ := os.ReadDir(bin) // most mounts have none
	files := []string{m.Source}
	for _, program := range programs {
		files = append(files, filepath.Join(bin, program.Name()))
	}
	for _, file := range files {
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
			fmt.Fprintf(&text, " %d %d", info.Size(), info.ModTime().UnixNano())
		}
	}
	return text.String()
}
