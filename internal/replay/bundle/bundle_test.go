package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/fault"
)

// Every release must open this file. Never write it again: add another beside it.
const fixture = "testdata/v1.lane.tar.gz"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRefused(t testing.TB, err error, words string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

func openFixture(t testing.TB) (Dir, *Record, []byte) {
	t.Helper()
	d := Dir(t.TempDir())
	record, err := d.Open(t.Context(), fixture)
	check(t, err)
	data, err := os.ReadFile(fixture)
	check(t, err)
	return d, record, data
}

func unpack(t testing.TB, data []byte) error {
	_, err := Dir(t.TempDir()).Unpack(bytes.NewReader(data))
	return err
}

func TestVersion1Opens(t *testing.T) {
	d, r, _ := openFixture(t)
	got := fmt.Sprintln(r.ID, r.Status, *r.AgentResult.ExitCode, r.Verdict.Tree, r.Verdict.Changed, r.Verdict.Checks[0].Status, r.Owned, r.Command[0], r.Masked, r.Brief,
		r.RunConfig.Allowed, r.RunConfig.Setup, r.RunConfig.Checks[0].Name, r.RunConfig.Checks[0].Timeout, r.RunConfig.Limits, r.RunConfig.Image.Name, r.RunConfig.Database.Shape)
	want := "greet completed 0 670580aa9881e6e5c4a691fe6dcd9077ae224dfe [src/binary src/greet src/greeting src/link src/old] passed [src] sh " +
		"map[.env:API_KEY=laneward-masked-API_KEY\n] Greet the world.\n [api.example.test] [[sh -c echo ready > ~/ready]] greet 10m0s " +
		"4096 MiB, 0 CPUs, 2048 processes, 1h0m0s localhost/laneward-base:latest postgresql://\n"
	if got != want || !d.Has(Source) || !d.Has(OutputLog) || d.Has(Image) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// The released fixture is of a lane that completed, so this test writes reasons into its record as that release did.
func TestReasonsThatAreOnlySentencesGetTheirFields(t *testing.T) {
	d, _, _ := openFixture(t)
	text, err := os.ReadFile(d.Path(RecordPart))
	check(t, err)
	withReasons := strings.NewReplacer(
		`"conduct": {`, `"conduct": {"reasons": [{"kind": "agent", "detail": "the agent exited with code 3"}],`,
		`"verdict": {`, `"verdict": {
			"reasons": [
				{"kind": "ownership", "detail": "docs/a b.md is outside owned_paths"},
				{"kind": "check", "detail": "greet exited with code 2", "output": "no", "on_base": "passed"}],
			"tests": {"reasons": [{"kind": "setup", "detail": "npm ci timed out after 1m0s before the checks"}]},`,
	).Replace(string(text))
	check(t, os.WriteFile(d.Path(RecordPart), []byte(withReasons), 0o600))
	var packed bytes.Buffer
	_, err = d.Pack(t.Context(), &packed)
	check(t, err)

	r, err := Dir(t.TempDir()).Unpack(&packed)
	check(t, err)
	got := slices.Concat(r.AgentResult.Reasons, r.Verdict.Reasons, r.Verdict.Tests.Reasons)
	want := []lane.Reason{
		{Kind: lane.KindAgent, Detail: "the agent exited with code 3", ExitCode: 3},
		{Kind: lane.KindOwnership, Detail: "docs/a b.md is outside owned_paths", Path: "docs/a b.md"},
		{Kind: lane.KindCheck, Detail: "greet exited with code 2", Output: "no", OnBase: lane.CheckPassed, Step: "greet", ExitCode: 2},
		{Kind: lane.KindSetup, Detail: "npm ci timed out after 1m0s before the checks", Step: "npm ci", TimedOut: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestTheSamePartsGiveTheSameBytes(t *testing.T) {
	d, record, _ := openFixture(t)
	var first, second bytes.Buffer
	_, err := d.Pack(t.Context(), &first)
	check(t, err)
	check(t, os.Chtimes(d.Path(Change), time.Unix(1, 0), time.Unix(1, 0)))
	check(t, os.Chmod(d.Path(Source), 0o700))
	_, err = d.Pack(t.Context(), &second)
	check(t, err)
	if !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("the bundles differ")
	}
	if again, err := Dir(t.TempDir()).Unpack(&first); err != nil || !reflect.DeepEqual(again, record) {
		t.Errorf("got %+v, %v", again, err)
	}
}

func TestDamageIsRefused(t *testing.T) {
	_, _, data := openFixture(t)
	const gzipHeader = 10 // which holds nothing of the bundle
	for i := gzipHeader; i < len(data); i += 13 {
		wantRefused(t, unpack(t, data[:i]), "truncated")
		damaged := slices.Clone(data)
		damaged[i] ^= 0xff
		wantRefused(t, unpack(t, damaged), "bundle")
	}
	wantRefused(t, unpack(t, data[:len(data)-1]), "truncated")
	wantRefused(t, unpack(t, append(data, "and some more text"...)), "altered")
	wantRefused(t, unpack(t, nil), "not a Laneward bundle")
	wantRefused(t, unpack(t, []byte("PK\x03\x04 as an artifact is downloaded")), "not a Laneward bundle")
}

// A forgery is a bundle that is put together by hand.
type forgery struct {
	manifest
	files []forged
}

type forged struct {
	tar.Header
	content string
}

func forge(t testing.TB, record *Record) *forgery {
	text, err := json.Marshal(record)
	check(t, err)
	f := &forgery{manifest: manifest{Format: formatName, Version: Version}}
	f.add(RecordPart, string(text))
	f.add(Change, "objects")
	return f
}

func (f *forgery) add(name Part, content string) {
	f.Parts = append(f.Parts, Entry{name, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	f.files = append(f.files, forged{tar.Header{Name: string(name)}, content})
}

func (f *forgery) tar(t testing.TB) []byte {
	text, err := json.Marshal(f.manifest)
	check(t, err)
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for _, file := range append([]forged{{tar.Header{Name: manifestName}, string(text)}}, f.files...) {
		file.Size = int64(len(file.content))
		check(t, w.WriteHeader(&file.Header))
		_, err := io.WriteString(w, file.content)
		check(t, err)
	}
	check(t, w.Close())
	return b.Bytes()
}

func compress(data []byte) []byte {
	var b bytes.Buffer
	w, _ := gzip.NewWriterLevel(&b, gzip.HuffmanOnly)
	_, _ = w.Write(data)
	w.Close()
	return b.Bytes()
}

func TestForgedArchives(t *testing.T) {
	_, record, _ := openFixture(t)
	check(t, unpack(t, compress(forge(t, record).tar(t))))
	for words, edit := range map[string]func(*forgery){
		"version 3, newer":            func(f *forgery) { f.Version, f.Parts[0].Name = 3, "new" },
		"manifest cannot be read":     func(f *forgery) { f.Version = 0 },
		"too large: change.objects":   func(f *forgery) { f.Parts[1].Size = 3 << 30 },
		"does not match its checksum": func(f *forgery) { f.files[1].content = "OBJECTS" },
		"not have its recorded size":  func(f *forgery) { f.files[1].content = strings.Repeat("0", 1<<20) },
		"lacks change.objects":        func(f *forgery) { f.Parts, f.files = f.Parts[:1], f.files[:1] },
		"truncated":                   func(f *forgery) { f.files = f.files[:1] },
		`"../escaped" has no place`:   func(f *forgery) { f.add("../escaped", "x") },
		`"lane.json" has no place`:    func(f *forgery) { f.add(RecordPart, "{}") },
		`"net.jsonl" has no place`:    func(f *forgery) { f.add(NetLog, ""); f.Parts[2].Size = -1 },
		`does not list "../escaped"`:  func(f *forgery) { f.files = append(f.files, forged{tar.Header{Name: "../escaped"}, "x"}) },
		`"../escaped" stands where`:   func(f *forgery) { f.files[1].Name = "../escaped" },
		"the file output.log should": func(f *forgery) {
			f.add(OutputLog, "")
			f.files[2].Typeflag, f.files[2].Linkname = tar.TypeSymlink, ".."
		},
		"lane.json: invalid character": func(f *forgery) { f.Parts, f.files = nil, nil; f.add(RecordPart, "x"); f.add(Change, "") },
	} {
		f, outer := forge(t, record), t.TempDir()
		edit(f)
		d := Dir(filepath.Join(outer, "parts"))
		check(t, os.Mkdir(string(d), 0o700))
		_, err := d.Unpack(bytes.NewReader(compress(f.tar(t))))
		wantRefused(t, err, words)
		if beside, _ := os.ReadDir(outer); len(beside) != 1 {
			t.Errorf("%s: wrote %v", words, beside)
		}
	}
	wantRefused(t, unpack(t, compress(append(forge(t, record).tar(t), make([]byte, 1<<20)...))), "data follows")
}

func TestOnlyAFileOfAPossibleSizeIsRead(t *testing.T) {
	huge := filepath.Join(t.TempDir(), "huge")
	check(t, os.WriteFile(huge, nil, 0o600))
	check(t, os.Truncate(huge, maxFileBytes+1))
	for file, words := range map[string]string{huge: "too large", t.TempDir(): "not a regular file", "absent": "no such file"} {
		_, err := Dir(t.TempDir()).Open(t.Context(), file)
		wantRefused(t, err, words)
	}
}

func TestForgedRecords(t *testing.T) {
	for words, edit := range map[string]func(*Record){
		"lane id":                   func(r *Record) { r.ID = "../x" },
		"not git's ids":             func(r *Record) { r.Origin = "--upload-pack=x" },
		"not a verdict":             func(r *Record) { r.Status = lane.Running },
		"line endings":              func(r *Record) { r.EOL = "lf\n[core]" },
		`"../.env" is not the path`: func(r *Record) { r.Masked["../.env"] = "" },
		`"a/.GIT/config" is not`:    func(r *Record) { r.Masked["a/.GIT/config"] = "" },
		`".env/x" is not the path`:  func(r *Record) { r.Masked[".env/x"] = "" },
		`"Makefile" is masked`:      func(r *Record) { r.Masked["Makefile"] = "" },
		`"@npm" is not an entry`:    func(r *Record) { r.RunConfig.Hosts = []string{"@npm"} },
		`"/etc" is not an owned`:    func(r *Record) { r.Owned = ownership.Owned{"/etc"} },
		"entry of an allowlist":     func(r *Record) { r.RunConfig.Allowed = []string{"http://192.0.2.1"} },
		"more than 1000":            func(r *Record) { r.RunConfig.Setup = make([][]string, 1001) },
		"command is empty":          func(r *Record) { r.RunConfig.Checks[0].Command = nil },
		"the name of one check":     func(r *Record) { r.RunConfig.Checks = append(r.RunConfig.Checks, r.RunConfig.Checks[0]) },
		`"oci:layout" is not`:       func(r *Record) { r.RunConfig.Image.Name = "oci:layout" },
		`"dir:/srv" is not`:         func(r *Record) { r.RunConfig.Database.Image.Name = "dir:/srv" },
		"plain image reference":     func(r *Record) { r.RunConfig.Image.ID = "--help" },
		`"/srv/Containerfile" is`:   func(r *Record) { r.RunConfig.Image.Containerfile = "/srv/Containerfile" },
	} {
		_, record, _ := openFixture(t)
		edit(record)
		wantRefused(t, unpack(t, compress(forge(t, record).tar(t))), words)
	}
}

func TestBounded(t *testing.T) {
	_, r, _ := openFixture(t)
	if terms, _ := r.BoundedConfig(); terms.Limits != r.RunConfig.Limits {
		t.Errorf("the default limits became %v", terms.Limits)
	}
	r.RunConfig.Allowed = []string{"192.0.2.1", "*.example.test", "192.0.2.1:5432", "[2001:db8::1]:80", "[2001:db8::1]", "@npm", "db.example.test:5432"}
	r.RunConfig.Limits = lane.Limits{Memory: 1 << 50, CPUs: 1e300, Pids: -1}
	r.RunConfig.Checks[0].Timeout = 1000 * time.Hour
	terms, addresses := r.BoundedConfig()
	if got, want := fmt.Sprint(terms.Allowed, len(addresses), terms.Limits, terms.Checks[0].Timeout),
		"[*.example.test @npm db.example.test:5432] 4 16384 MiB, 64 CPUs, 32768 processes, 6h0m0s 6h0m0s"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWriteContext(t *testing.T) {
	write := func(name string) (string, error) {
		d := Dir(t.TempDir())
		check(t, d.PutJSON(Recipe, []RecipeFile{{Path: "Containerfile"}, {Path: name, Executable: true}}))
		dir := filepath.Join(string(d), "context")
		return dir, d.WriteContext(dir, "Containerfile")
	}
	dir, err := write("bin/install")
	check(t, err)
	if info, err := os.Stat(filepath.Join(dir, "bin/install")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("got %v, %v", info, err)
	}
	for _, name := range []string{"../escaped", "/escaped", "Containerfile/x", ""} {
		_, err := write(name)
		wantRefused(t, err, "not the path")
	}
}

// checkAnyInput checks what must hold for any input: either it is refused as a bad
// bundle, or the unpacked parts are complete and within their limits.
func checkAnyInput(t *testing.T, data []byte) {
	d := Dir(t.TempDir())
	record, err := d.Unpack(bytes.NewReader(data))
	written, _ := os.ReadDir(string(d))
	for _, f := range written {
		if !f.Type().IsRegular() || !slices.ContainsFunc(partRules, func(s partRule) bool { return string(s.part) == f.Name() }) {
			t.Fatalf("wrote %v", f)
		}
	}
	if err != nil {
		wantRefused(t, err, "bundle")
		return
	}
	if terms, _ := record.BoundedConfig(); !d.Has(Change) || terms.Limits.Timeout <= 0 || terms.Limits.Timeout > maxTimeout || terms.Limits.Memory <= 0 {
		t.Fatalf("accepted %+v", record)
	}
}

// FuzzUnpack tries its input as the file, as the tar, and as the record, since
// random changes would not otherwise get past the checksums.
func FuzzUnpack(f *testing.F) {
	d, record, data := openFixture(f)
	text, err := os.ReadFile(d.Path(RecordPart))
	check(f, err)
	for _, seed := range [][]byte{data, data[:len(data)/2], forge(f, record).tar(f), text, []byte("null"), nil} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkAnyInput(t, data)
		checkAnyInput(t, compress(data))
		asRecord := &forgery{manifest: manifest{Format: formatName, Version: Version}}
		asRecord.add(RecordPart, string(data))
		asRecord.add(Change, "")
		checkAnyInput(t, compress(asRecord.tar(t)))
	})
}
