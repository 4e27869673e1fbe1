package report

import "github.com/laneward/laneward/internal/lane"

// AppliedLane is the report on a lane that has just been applied.
type AppliedLane struct {
	*Lane
	// IsJudgedTree says that the checkout now has exactly the files that the checks ran on.
	IsJudgedTree bool `json:"is_judged_tree"`
	// Differences lists the paths at which it has others.
	Differences []string `json:"checkout_differs"`
	// Warning says so for people. It is "" if IsJudgedTree.
	Warning string `json:"warning"`
}

// Integration is the result of judging lanes together on HEAD.
type Integration struct {
	// Status is passed if all the lanes pass together, and were applied if that was asked for. Otherwise it is failed.
	Status   lane.CheckStatus `json:"status"`
	Base     string           `json:"base_commit"`
	Checkout string           `json:"repo"`
	// Lanes are those that were asked for and not skipped, in the order of merging.
	Lanes []string `json:"lanes"`
	// InCheckout are the lanes that are applied but not committed. They are judged with Lanes, asked for or not.
	InCheckout []string  `json:"in_checkout"`
	Skipped    []Skipped `json:"skipped"`
	// Passing are those of Lanes that have passed together.
	Passing []string `json:"passing"`
	Clashes []Clash  `json:"clashes"`
	// Flaky has the trees on which the checks failed and then passed. The pass counts.
	Flaky []Flaky `json:"flaky"`
	// Tree is the git tree on which they passed, or "".
	Tree string `json:"judged_tree"`
	// BaseFails says that the checks fail on HEAD itself, so that no lane can be blamed. Reasons say why.
	BaseFails bool          `json:"base_fails"`
	Reasons   []lane.Reason `json:"reasons"`
	// Checks are those of the last run that had all the lanes that could be merged.
	Checks    []lane.Check `json:"checks"`
	CheckRuns int          `json:"check_runs"`
	// NothingChecked says that no check is declared, or that there was no lane to judge.
	NothingChecked bool           `json:"nothing_checked"`
	Blocked        []lane.Blocked `json:"blocked"`
	// Withheld has the flags that the checks ran without, since not every lane had them.
	Withheld []Withheld `json:"withheld"`
	// Problem says why lanes that passed were not applied, or why their result is out of date.
	Problem string `json:"problem"`
	Applied bool   `json:"applied"`
	// Differences lists the paths at which the checkout, with the lanes applied, is not Tree. Without
	// Applied it lists the uncommitted edits that the checks did not see.
	Differences []string `json:"checkout_differs"`
	DurationMS  int64    `json:"duration_ms"`
	// Log is the file that has the output of the runs, until the repository's next integration. It is "" if there was no run.
	Log string `json:"log"`
}

// Skipped is a lane that an integration has left out before any run.
type Skipped struct {
	ID  string `json:"lane_id"`
	Why string `json:"why"`
}

// Flaky is a failure that a later run on the same tree did not repeat.
type Flaky struct {
	// Lanes are those that the tree had.
	Lanes   []string      `json:"lanes"`
	Reasons []lane.Reason `json:"reasons"`
	// Detail says what was seen, for people.
	Detail string `json:"detail"`
}

// Withheld is a flag that only some of an integration's lanes had, or that they gave different values.
type Withheld struct {
	// Flag names it without its value, as in "--env TOKEN".
	Flag  string   `json:"flag"`
	Lanes []string `json:"lanes"`
}

// Clash is a lane that keeps an integration from passing.
type Clash struct {
	ID string `json:"lane_id"`
	// With names the lane that it fails with. It is empty if the lane fails on HEAD alone.
	With []string `json:"with"`
	// Exact is false if the runs gave out before one lane was singled out. With then has all that are still in question.
	Exact bool `json:"exact"`
	// Confirmed is false if a flaky check could explain the clash. Detail then says only what was seen.
	Confirmed bool `json:"confirmed"`
	// FailedRuns numbers the runs that failed with this lane, and with no other that was left out.
	FailedRuns []int `json:"failed_runs"`
	// Conflicts lists the paths that could not be merged.
	Conflicts []string `json:"conflicts"`
	// Held says that the lane was not judged, because it comes after those in With, which clash.
	Held    bool          `json:"held"`
	Reasons []lane.Reason `json:"reasons"`
	// Dirty says that the lane started from uncommitted work, which HEAD may lack.
	Dirty bool `json:"dirty"`
	// Withheld names what the lane's own checks had, and these did not.
	Withheld []string `json:"withheld"`
	// ToTellWhich has the lanes to integrate next, if the clash is not Exact.
	ToTellWhich []string `json:"to_tell_which"`
	// Detail says the same for people, and Fix is the next step.
	Detail string `json:"detail"`
	Fix    string `json:"fix"`
}
