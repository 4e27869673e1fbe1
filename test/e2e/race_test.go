package e2e

import (
	"errors"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// raceEnabled reports whether these tests were built with -race. Then laneward is too.
func raceEnabled() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// raceOptions has laneward write each race to a file. Its exit code would not
// do, since many tests kill it or expect it to fail.
func raceOptions() string { return "GORACE=atexit_sleep_ms=0 log_path=" + filepath.Join(bin, "race") }

// reportedRaces returns an error that holds every race that laneward has reported.
func reportedRaces() (races error) {
	reports, _ := filepath.Glob(filepath.Join(bin, "race.*"))
	for _, name := range reports {
		text, err := os.ReadFile(name)
		races = errors.Join(races, err, errors.New(string(text)))
	}
	return races
}
