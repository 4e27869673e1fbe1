package server

import (
	"slices"
	"strings"
	"testing"

	"github.com/coreos/go-systemd/v22/unit"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/quadlet"
)

func TestTranslate(t *testing.T) {
	s := &Server{Engine: &engine.Engine{UID: 7, GID: 8}, Owner: sandbox.Owner{Home: "h", Lane: "a"}, Dir: "/50%i of ${IMAGE}: a,b", image: &engine.Image{ID: "abc"}}
	in := s.instance()
	c, err := in.translate(s.unitValues())
	if err != nil {
		t.Fatal(err)
	}
	if c.Name != containerPrefix+in.name || c.Image != "sha256:abc" || c.User != "7:8" ||
		c.Labels[labelInstance] != in.name || c.Labels[labelHome] != "h" || c.Labels[labelLane] != "a" {
		t.Errorf("it is not this server's: %+v", c)
	}
	if c.NetNS.Mode != "none" || c.UserNS.Mode != "keep-id" || !c.ReadOnly || !c.NoNewPrivileges || c.HostEnv || c.HostProxy || !slices.Equal(c.CapDrop, []string{"all"}) || c.CapAdd != nil {
		t.Errorf("it is not confined: %+v", c)
	}
	var writable []string
	for _, m := range c.Mounts {
		if !slices.Contains(m.Options, "ro") {
			writable = append(writable, m.Source)
		}
	}
	if !slices.Equal(writable, []string{s.path(dataDir), s.path(runDir)}) {
		t.Errorf("it can write to %q", writable)
	}
	if in.set(c, "AddDevice", "/dev/kvm") == nil {
		t.Error("an unknown key was dropped")
	}
}

func TestOnlyAnImagesOwnEntrypointGetsRoot(t *testing.T) {
	s := &Server{Engine: &engine.Engine{UID: 7, GID: 8}, image: &engine.Image{ID: "abc"}, program: Program{OwnEntrypoint: true}}
	values := s.unitValues()
	c, err := s.instance().translate(values)
	if err != nil {
		t.Fatal(err)
	}
	if c.User != sandbox.ContainerRoot || c.ReadOnly || !slices.Contains(c.CapAdd, "CHOWN") || !strings.Contains(values.hostOptions(), "--cap-add=CHOWN") {
		t.Errorf("it cannot start as root: %+v", c)
	}
	if c.NetNS.Mode != "none" || c.UserNS.Mode != "keep-id" || !c.NoNewPrivileges {
		t.Errorf("it is not confined: %+v", c)
	}
}

// A generator makes no service of a file with a [Container] key that it does not know.
func TestUnitSuitsTheFirstGenerator(t *testing.T) {
	inPodman44 := strings.Fields(`AddCapability AddDevice Annotation ContainerName DropCapability Environment Exec ExposeHostPort
		Group Image Label Network NoNewPrivileges Notify PodmanArgs PublishPort ReadOnly RunInit Timezone User Volume`)
	options, err := unit.DeserializeOptions(strings.NewReader(quadlet.Database))
	if err != nil {
		t.Fatal(err)
	}
	for _, option := range options {
		if option.Section == "Container" && !slices.Contains(inPodman44, option.Name) {
			t.Errorf("Podman 4.4 does not know %s", option.Name)
		}
	}
}

func TestEnvironmentFileKeepsTextAsText(t *testing.T) {
	got := string(unitValues{}.environmentFile([]string{"HOME=/a \"b\" $c `d` \\e=f"}))
	if want := "HOME=\"/a \\\"b\\\" \\$c \\`d\\` \\\\e=f\"\n"; !strings.HasPrefix(got, want) {
		t.Errorf("got %s", got)
	}
}
