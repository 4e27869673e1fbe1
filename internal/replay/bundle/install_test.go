package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"reflect"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// Every release must open this file too. Never write it again.
const fixtureWithInstall = "testdata/v2.lane.tar.gz"

func TestVersion2Opens(t *testing.T) {
	r, err := Dir(t.TempDir()).Open(t.Context(), fixtureWithInstall)
	check(t, err)
	want := []lane.InstallStep{
		{Command: []string{"sh", "-c", "echo ready > ~/ready"}, Inputs: []string{}},
		{Command: []string{"sh", "-c", "mkdir deps && cat list lists/* > deps/got"}, Inputs: []string{"list", "lists/*"}},
	}
	cfg, _ := r.BoundedConfig()
	if !reflect.DeepEqual(cfg.Install, want) || r.Status != lane.Completed || !slices.Equal(r.Verdict.Changed, []string{"list"}) {
		t.Errorf("got %+v", r)
	}
}

func TestOnlyABundleWithInstallStepsIsVersion2(t *testing.T) {
	for file, want := range map[string]int{fixture: 1, fixtureWithInstall: 2} {
		d := Dir(t.TempDir())
		_, err := d.Open(t.Context(), file)
		check(t, err)
		var packed bytes.Buffer
		_, err = d.Pack(t.Context(), &packed)
		check(t, err)

		decompressed, err := gzip.NewReader(&packed)
		check(t, err)
		archive := tar.NewReader(decompressed)
		_, err = archive.Next()
		check(t, err)
		var m manifest
		check(t, json.NewDecoder(archive).Decode(&m))
		if m.Version != want {
			t.Errorf("%s was packed as version %d", file, m.Version)
		}
	}
}

func TestForgedInstallSteps(t *testing.T) {
	withSteps := func(steps ...lane.InstallStep) *forgery {
		_, record, _ := openFixture(t)
		record.RunConfig.Install = steps
		return forge(t, record)
	}
	step := func(inputs ...string) lane.InstallStep {
		return lane.InstallStep{Command: []string{"true"}, Inputs: inputs}
	}
	check(t, unpack(t, compress(withSteps(step("a/*")).tar(t))))

	asVersion1 := withSteps(step())
	asVersion1.Version = 1
	many := step(slices.Repeat([]string{"a"}, 501)...)
	for words, f := range map[string]*forgery{
		"needs version 2":               asVersion1,
		"more than 20 install steps":    withSteps(slices.Repeat([]lane.InstallStep{step()}, 21)...),
		"more than 1000 inputs":         withSteps(many, many),
		`"../a" is not an input`:        withSteps(step("../a")),
		`"/a" is not an input`:          withSteps(step("/a")),
		`"a/../b" is not an input`:      withSteps(step("a/../b")),
		`".git/config" is not an input`: withSteps(step(".git/config")),
		"command is empty":              withSteps(lane.InstallStep{}),
	} {
		wantRefused(t, unpack(t, compress(f.tar(t))), words)
	}
}
