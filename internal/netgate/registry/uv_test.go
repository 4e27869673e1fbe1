package registry

import (
	"context"
	"os/exec"
	"testing"
)

func TestPipFollowsUVUnlessItHasAnIndexOfItsOwn(t *testing.T) {
	ofPip, ofUV, extra := serve(t, nil), serve(t, nil), serve(t, nil)
	hostWith := func(pipIndex string) Run {
		return func(_ context.Context, argv []string) ([]byte, error) {
			switch {
			case argv[0] == "uv":
				return []byte("--index-url http://me:hunter2@" + ofUV + "/simple\n--extra-index-url http://" + extra + "/a\n\n"), nil
			case pipIndex == "":
				return nil, exec.ErrNotFound
			}
			return []byte("global.index-url='" + pipIndex + "'\n"), nil
		}
	}
	wantReadOnly(t, resolve(t, "@pip", hostWith("http://"+ofPip), nil), ofPip)

	for _, pipIndex := range []string{"", "https://pypi.org/simple"} {
		r := resolve(t, "@pip", hostWith(pipIndex), nil)
		wantReadOnly(t, r, ofUV, extra)
		wantEqual(t, r.Env, "PIP_INDEX_URL=http://"+ofUV+"/simple", "PIP_EXTRA_INDEX_URL=http://"+extra+"/a")
		want := "index-url = \"http://" + ofUV + "/simple\"\nextra-index-url = [\"http://" + extra + "/a\"]\nlink-mode = \"copy\"\n"
		if got := r.Files[".config/uv/uv.toml"]; got != want {
			t.Errorf("uv.toml is\n%s\nwant\n%s", got, want)
		}
	}
}
