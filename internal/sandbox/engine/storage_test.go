package engine

import (
	"os"
	"path/filepath"
	"testing"
)

func TestStorageIsLeftWhereSomeoneHasChosen(t *testing.T) {
	for name, c := range map[string]struct {
		variable, value, existing string
		borrowed, want            bool
	}{
		"a new account":           {existing: "other"},
		"storage exists":          {existing: ".local/share/containers/storage", want: true},
		"storage elsewhere":       {variable: "XDG_DATA_HOME", value: "data", existing: "data/containers/storage", want: true},
		"the person chose":        {existing: ".config/containers/storage.conf", want: true},
		"chose elsewhere":         {variable: "CONTAINERS_STORAGE_CONF", value: "conf", existing: "conf", want: true},
		"another config home":     {variable: "XDG_CONFIG_HOME", value: "xdg", existing: "xdg/containers/storage.conf", want: true},
		"one for Laneward's sake": {variable: "XDG_CONFIG_HOME", value: "xdg", existing: ".config/containers/storage.conf", want: true},
		"root's own choice":       {variable: "XDG_CONFIG_HOME", value: "xdg", existing: "xdg/containers/storage.conf", borrowed: true},
	} {
		t.Run(name, func(t *testing.T) {
			e := &Engine{Home: t.TempDir(), ServiceAccount: c.borrowed}
			for _, variable := range []string{"XDG_DATA_HOME", "XDG_CONFIG_HOME", "CONTAINERS_STORAGE_CONF"} {
				t.Setenv(variable, "")
			}
			if c.variable != "" {
				t.Setenv(c.variable, filepath.Join(e.Home, c.value))
			}
			if err := os.MkdirAll(filepath.Join(e.Home, c.existing), 0o700); err != nil {
				t.Fatal(err)
			}
			if got := e.storageSettled(); got != c.want {
				t.Errorf("got %t, want %t", got, c.want)
			}
		})
	}
}
