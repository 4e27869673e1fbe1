package container_test

import (
	"bytes"
	"encoding/pem"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/roots"
)

func TestAContainerTrustsItsImagesRootsToo(t *testing.T) {
	certificate := func(content string) []byte {
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: []byte(content)})
	}
	public, gate, company := certificate("public"), certificate("gate"), certificate("company")
	f := newFixture(t)
	f.spec.Roots = slices.Concat(public, gate)
	f.runtime.ImageRoots = roots.Image{Bundle: slices.Concat(public, company), Java: certificate("java only")}
	f.start()

	etc := f.runtime.Specs()[0].Etc
	if got := etc[layout.CABundle]; !bytes.Equal(got, slices.Concat(public, gate, company)) {
		t.Errorf("the bundle is:\n%s", got)
	}
	for _, content := range []string{"public", "gate", "company", "java only"} {
		if count := bytes.Count(etc[layout.JavaStore], []byte(content)); count != 1 {
			t.Errorf("the JVM's store holds %q %d times", content, count)
		}
	}
}
