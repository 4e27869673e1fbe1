package image

import (
	"archive/tar"
	"bytes"
	"io"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestScrubLeavesNothingOfTheHost(t *testing.T) {
	kept := []string{"./", "./etc/apt/", "./etc/hosts.allow", "./etc/passwd", "./tmp/", "./usr/bin/git", "./var/lib/dpkg/status",
		"./usr/share/man/man1/", "./usr/share/doc/git/copyright"}
	dropped := []string{"./dev/null", "./etc/apt/apt.conf.d/50host", "./etc/apt/sources.list", "./etc/hostname",
		"etc/resolv.conf", "./var/lib/apt/lists/mirror.example.test_Release", "./var/log/dnf.log", "./usr/share/man/man1/git.1.gz"}
	var in, out bytes.Buffer
	w := tar.NewWriter(&in)
	for _, name := range slices.Concat(dropped, kept) {
		content := name
		if strings.HasSuffix(name, "/") {
			content = ""
		}
		if err := w.WriteHeader(&tar.Header{Name: name, Size: int64(len(content))}); err != nil {
			t.Fatal(err)
		}
		if _, err := io.WriteString(w, content); err != nil {
			t.Fatal(err)
		}
	}
	if err := scrub(&out, &in); err != nil {
		t.Fatal(err)
	}
	var got []string
	r := tar.NewReader(&out)
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		got = append(got, header.Name)
		if content, _ := io.ReadAll(r); header.Typeflag == tar.TypeReg && string(content) != header.Name {
			t.Errorf("%s holds %q", header.Name, content)
		}
	}
	if !slices.Equal(got, kept) {
		t.Errorf("kept %q, want %q", got, kept)
	}
}

func TestCaptureFailsWithItsCommand(t *testing.T) {
	b := &Builder{Output: io.Discard}
	if err := b.captureRoot(exec.Command("true"), io.Discard); err != nil {
		t.Errorf("an empty archive gave %v", err)
	}
	if b.captureRoot(exec.Command("false"), io.Discard) == nil {
		t.Error("a failed install passed for an empty archive")
	}
}

func TestOwnSources(t *testing.T) {
	index := func(fields ...string) string { return strings.Join(fields, "\t") + "\n" }
	const mirror = "http://mirror.example.test/"
	for name, c := range map[string]struct {
		indexes, host, release string
		suites                 []string
	}{
		"Debian beside a newer release and a vendor": {
			index("Debian", "sid", mirror, "unstable") + index("Debian", "bookworm", mirror, "stable") +
				index("Debian", "bookworm", mirror, "stable") + index("Debian", "bookworm-security", mirror, "stable-security") +
				index("Debian Backports", "bookworm-backports", mirror, "bookworm-backports") +
				index("Debian", "bookworm", "cdrom:[Debian]/", "bookworm") + index("Vendor", "bookworm", "http://vendor.example.test/", "bookworm"),
			"bookworm", "bookworm", []string{"stable", "stable-security"}},
		"Ubuntu beside a PPA": {
			index("LP-PPA-tools", "noble", "http://vendor.example.test/", "noble") + index("Ubuntu", "noble", mirror, "noble") +
				index("Ubuntu", "noble", mirror, "noble-updates") + index("Ubuntu", "noble", mirror, "noble-proposed"),
			"noble", "noble", []string{"noble", "noble-updates"}},
		"unstable": {index("Debian", "sid", mirror, "sid"), "forky", "sid", []string{"sid"}},
		"no lists": {"", "bookworm", "", nil},
	} {
		release, sources := distributionSources(c.indexes, c.host)
		var suites []string
		for line := range strings.Lines(sources) {
			fields := strings.Fields(line)
			if suites = append(suites, fields[3]); fields[2] != mirror || !strings.Contains(fields[1], "signed-by") {
				t.Errorf("%s: it uses %s", name, line)
			}
		}
		if release != c.release || !slices.Equal(suites, c.suites) {
			t.Errorf("%s: got %s %q, want %s %q", name, release, suites, c.release, c.suites)
		}
	}
}

func TestDownloadSettingsKeepTheProxy(t *testing.T) {
	const proxy = "Acquire::http::Proxy \"http://proxy.example.test:3128\";\n"
	got := downloadSettings("Acquire::IndexTargets::deb::DEP-11::MetaKey \"icons\";\n" + proxy)
	if !strings.HasPrefix(got, proxy) {
		t.Errorf("got %s", got)
	}
}

func TestOSRelease(t *testing.T) {
	r := osRelease("ID=rocky\nVERSION=\"9.4 (Blue Onyx)\"\nVERSION_ID=\"9.4\"\n")
	if got := []string{r.get("ID"), r.get("VERSION_ID"), r.get("UBUNTU_CODENAME")}; !slices.Equal(got, []string{"rocky", "9.4", ""}) {
		t.Errorf("got %q", got)
	}
}

func TestTheHostsInstallerGetsNoOtherVariables(t *testing.T) {
	got := installerEnv([]string{"PATH=/bin", "SOME_TOKEN=made-up", "http_proxy=http://proxy.example.test", "NOTE=private"})
	if want := []string{"PATH=/bin", "http_proxy=http://proxy.example.test"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
