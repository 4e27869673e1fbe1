package secrets

import (
	"bytes"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

func mask(t *testing.T, m Masker, text string) Masked {
	t.Helper()
	masked, err := m.Mask(".env", []byte(text))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return masked
}

func TestMaskKeepsTheLayout(t *testing.T) {
	var in, want string
	for _, line := range [][2]string{
		{"\uFEFF# OLD_KEY=hunter2\r\n", "\uFEFF#\r\n"},
		{"export  A = 'hunter2'  # was hunter1\r\n", "export  A = laneward-masked-A  #\r\n"},
		{"\n", "\n"},
		{"\tPORT=\"3000\" # hunter2\n", "\tPORT=\"3000\" #\n"},
		{"B=true#hunter2\n", "B=laneward-masked-B\n"},
		{"C=\"hunter2\"#note\n", "C=laneward-masked-C #\n"},
		{"D=#hunter2\n", "D=laneward-masked-D\n"},
		{"PEM=\"one\nhunter2=1\n# two\"\n", "PEM=laneward-masked-PEM\n"},
		{"E: hunter2\n", "E: laneward-masked-E\n"},
		{"FLAGS='a#b\n $c' # hunter2\n", "FLAGS='a#b\n $c' #\n"},
		{"API_KEY=\n", "API_KEY=\n"},
		{"A=caf\xe9", "A=laneward-masked-A"},
	} {
		in, want = in+line[0], want+line[1]
	}
	got := mask(t, Masker{Visible: []string{"FLAGS", "pem"}}, in)
	if string(got.Data) != want || !slices.Equal(got.Names, []string{"A", "B", "C", "D", "PEM", "E"}) {
		t.Errorf("got  %q\nwant %q\nnames %q", got.Data, want, got.Names)
	}
}

func TestOnlyPlainlyHarmlessValuesAreKept(t *testing.T) {
	const kept = `PORT=3000 DEBUG=true DEBUG=False NODE_ENV=development LOG_LEVEL=INFO HOST=localhost HOST=0.0.0.0
		RATE=0.25 TIMEOUT=30s PING_INTERVAL=5 URL=http://localhost:3000 URL=http://127.0.0.1:8080/api/v1
		REDIS_URL=redis://localhost:6379/0 URL=http://[::1]:80/ SECRET= SECRET=""
		DB_CONNECTION=pgsql AWS_REGION=us-east-1 REGION=europe-west4 TZ=Asia/Tokyo APP_LOCALE=de_DE API_VERSION=2024-06-20
		NEXTAUTH_URL=http://localhost:3000 OAUTH_REDIRECT_URI=http://localhost:3000/api/auth/callback/google
		AUTH_ENABLED=true JWT_ALGORITHM=HS256 TOKEN_TTL=3600 TOKEN_EXPIRES_IN=7d OPENAI_MAX_TOKENS=4096 BCRYPT_ROUNDS=12
		PORT="${DB_PORT}" DB_PASSWORD=${PGPASSWORD} PORT=${PORT:-3000} API=${APP_URL}/api
		URL=postgres://${DB_USER}:${DB_PASSWORD}@localhost:5432/${DB_NAME}`
	const masked = `PIN=1234 adminPin=1234 PIN2=1 DB_PASSWORD=test SECRET=true db.pwd=dev API_KEY=none OTP=12345 DOOR_CODE=1234
		N=123456 NAME=alice HOST=db.example.test URL=http://me:pw@localhost URL=http://localhost/?k=1
		URL=http://localhost/hook/abc URL=http://localhost#x URL=http://localhost.example.test URL=http://localhost:80@x
		DATABASE_URL=postgres://localhost/app A="true\n"
		DB_CONNECTION=hunter DB_CONNECTION=pgsql://me:pw@db AWS_REGION=us-hunter-1 TZ=hunter A=de A=1.2.3 PASSWORD=us-east-1
		NEXTAUTH_URL=http://me:pw@localhost NEXTAUTH_URL=https://example.test NEXTAUTH_SECRET=localhost URL_PIN=1234
		A=$ECRET A=${A}hunter A=${hunter2} A=${A:-hunter} A=${PIN:-1234} PIN=${A:-1234} PIN=${A}1234
		URL=postgres://${DB_USER}:1234@localhost URL=${HOST}/hook/abc`
	for want, lines := range map[bool]string{true: kept, false: masked} {
		for line := range strings.FieldsSeq(lines) {
			if got := mask(t, Masker{}, line); (string(got.Data) == line) != want || (got.Names == nil) != want {
				t.Errorf("%s became %s", line, got.Data)
			}
		}
	}
}

func TestValuesThatALaneCanReadAnywayAreKept(t *testing.T) {
	m := Masker{Committed: Assignments{}}
	m.Committed.Add([]byte("APP_NAME=Shop\nSECRET='change me'\nKEY=put-yours-here\n"))
	got := mask(t, m, "APP_NAME=Shop\nSECRET=\"change me\"\nKEY=hunter2\nOTHER=Shop\nTITLE=$APP_NAME\nPW=$APP_NAMES\n")
	if !slices.Equal(got.Names, []string{"KEY", "OTHER", "PW"}) {
		t.Errorf("masked %q in %q", got.Names, got.Data)
	}
}

func TestLinesThatAreNoAssignmentsAreLeftOut(t *testing.T) {
	for _, tc := range []struct {
		text, want string
		leftOut    []int
	}{
		{"set -a\r\nport2=1\r\nsource hunter2\r\nset +a", "\r\nport2=1\r\n\r\n", []int{1, 3, 4}},
		{"BARE\nPORT=1\nexport BARE\nEMPTY=\n", "\nPORT=1\n\nEMPTY=\n", []int{1, 3}},
		{"https://me:hunter2@example.test\nport=1\n", "\nport=1\n", []int{1}},
		{"K=-----BEGIN\nab+c\nHunter2=\n-----END\nPORT=1\n", "K=laneward-masked-K\n\n\n\nPORT=1\n", []int{2, 3, 4}},
		{"K=-----BEGIN\nhunter2==\n", "K=laneward-masked-K\n\n", []int{2}},
		{"K:\nHUNTER2====\nhunter2=1\n", "\n\n\n", []int{1, 2, 3}},
		{"eval 'x\nHUNTER=2\n'\nPORT=1\n", "\n\n\nPORT=1\n", []int{1, 2, 3}},
		{"source x \\\nHUNTER=2\nPORT=1\n", "\n\nPORT=1\n", []int{1, 2}},
	} {
		if got := mask(t, Masker{}, tc.text); string(got.Data) != tc.want || !slices.Equal(got.LeftOut, tc.leftOut) {
			t.Errorf("%q became %q, without lines %v", tc.text, got.Data, got.LeftOut)
		}
	}
}

func TestReplaceComesFirst(t *testing.T) {
	m := Masker{Visible: []string{"BOUND"}, Replace: func(name, value string) (string, bool) {
		return map[string]string{"BOUND": "for-" + value, "DB": "postgres://h/d?a=1&b=$2", "BAD": "it's"}[name], name != "OTHER"
	}}
	got := mask(t, m, "BOUND='x'\nDB= # none\n\nOTHER=x\n")
	if want := "BOUND=for-x\nDB='postgres://h/d?a=1&b=$2' #\n\nOTHER=laneward-masked-OTHER\n"; string(got.Data) != want || strings.Join(got.Names, " ") != "BOUND OTHER" {
		t.Errorf("%q, names %q", got.Data, got.Names)
	}
	if _, err := m.Mask(".env", []byte("BAD=x")); !fault.IsInput(err) {
		t.Errorf("a text that no quoting fits: %v", err)
	}
}

// A real shell is the judge: a name that it reads as part of a value must not
// be left in the masked file.
func TestNothingThatAShellReadsAsAValueSurvives(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"x", "'", `"`, `\`, "#", " #", "\n", "\n#"}
	value := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	inside, dir := 0, t.TempDir()
	for range 800 {
		text := "A=" + value() + "\nhunter2=" + value() + "\n"
		masked, err := Masker{}.Mask(".env", []byte(text))
		if err != nil {
			continue
		}
		shell := exec.Command("/bin/sh", "-c", text+"\nprintf %s \"$A\"")
		shell.Dir, shell.Env = dir, []string{"PATH=/nonexistent"}
		if out, _ := shell.Output(); bytes.Contains(out, []byte("hunter2")) {
			inside++
			if bytes.Contains(masked.Data, []byte("hunter2")) {
				t.Errorf("%q became %q", text, masked.Data)
			}
		}
	}
	if inside == 0 {
		t.Error("no file had a value of several lines")
	}
}

func FuzzMask(f *testing.F) {
	for _, text := range []string{sample, "\uFEFFA=1\r\n#x\r\n", "A='x\\'\nB='y'", "A=\"x\"#y", "A=x\\\nB=y", "set -a\nx\nA=1\nB=$A", "export A: `b\nc`"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		vars, err := ParseEnvFile(".env", []byte(text))
		if err != nil {
			if !fault.IsInput(err) {
				t.Fatal(err)
			}
			return
		}
		// The masked file is made of names, placeholders, harmless values and
		// layout. Whatever is left when those are taken out has leaked.
		masked := mask(t, Masker{}, text)
		after, err := ParseEnvFile(".env", masked.Data)
		if err != nil || len(after) != len(vars) {
			t.Fatalf("%q reads back as %+v, %v", masked.Data, after, err)
		}
		const layout = " \t\r\n#=:'\"`" + textfile.BOM
		rest, defined := string(masked.Data), map[string]bool{}
		for i, v := range vars {
			want := v.Value
			if want != "" && !isHarmless(v.Name, withBraces(want, defined)) {
				want = maskPrefix + v.Name
			}
			defined[v.Name] = true
			if after[i].Name != v.Name || after[i].Value != want {
				t.Fatalf("%+v became %+v", v, after[i])
			}
			rest = strings.TrimLeft(rest, layout)
			if unexported, ok := strings.CutPrefix(rest, "export"); ok && isBlank(unexported[0]) {
				if next := strings.TrimLeft(unexported, blanks); next[0] != '=' {
					rest = next
				}
			}
			rest = strings.TrimPrefix(strings.TrimLeft(strings.TrimPrefix(rest, v.Name), layout), want)
		}
		if rest = strings.TrimLeft(rest, layout); rest != "" {
			t.Fatalf("%q is left in %q", rest, masked.Data)
		}
		if again := mask(t, Masker{}, string(masked.Data)); !bytes.Equal(again.Data, masked.Data) {
			t.Fatalf("masking %q again gives %q", masked.Data, again.Data)
		}
	})
}

func FuzzMaskRevealsNothingOfAValue(f *testing.F) {
	for _, value := range []string{"", "x#y", "a\nB=c", "\"\n# `", "x\\", " "} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		forms := []string{`"x` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value) + `"`}
		if !strings.Contains(value, "'") {
			forms = append(forms, "'x"+value+"'")
		}
		if !strings.ContainsAny(value, "#\r\n") {
			forms = append(forms, "x"+strings.TrimRight(value, blanks))
		}
		for _, form := range forms {
			got, err := Masker{}.Mask(".env", []byte("KEY="+form+"\nPORT=1\n"))
			if err == nil && string(got.Data) != "KEY=laneward-masked-KEY\nPORT=1\n" {
				t.Fatalf("%q became %q", form, got.Data)
			}
		}
	})
}
