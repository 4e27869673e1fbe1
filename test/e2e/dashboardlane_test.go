package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/laneward/laneward/internal/lane"
)

// activate presses a button of the open lane from the keyboard, once the lane's last action has ended.
func (b *browser) activate(selector string) {
	b.w.t.Helper()
	button := "document.querySelector(" + b.w.encode("main "+selector) + ")"
	b.until(button + ` && !` + button + `.ariaDisabled`)
	evaluate[bool](b, button+".focus(), true")
	b.press(kb.Enter)
}

func TestDashboardTakesALaneFromRevisionToRemoval(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["true"]}]}}`)
	w.write("../brief", "# Paint the door\n\nAny colour will do.\n")
	first := w.run("door", `
		prompt=$(cat)
		case $prompt in *Resolve*) echo purple;; *blue*) echo blue;; *) echo red;; esac >src/a.txt
		echo "The door is $(cat src/a.txt) now."`, "--own", "src", "--brief", "../brief")
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".connection", "Live")
	page.openLane(h, "door")
	page.recordPosts()
	page.fitsEverywhere("lane-completed")

	// A long name leaves the buttons where they are.
	if moved := evaluate[float64](page, `{
		const name = document.querySelector("h1").firstChild, top = () => document.querySelector(".actions").offsetTop, before = top();
		name.data = "door-".repeat(9);
		const after = top();
		name.data = "door";
		after - before }`); moved != 0 {
		t.Errorf("the buttons moved by %v pixels", moved)
	}

	// A draft outlives an edit to the worktree, which shows on every tab.
	const draft = `document.querySelector(".revise textarea").value`
	page.click(".revise textarea")
	page.press("Make it ")
	w.noError(os.WriteFile(filepath.Join(first.Worktree, "src", "note"), []byte("mine\n"), 0o644))
	page.shows(".status", "Stale")
	page.press("blue")
	for _, tab := range []string{"changes", "log", "network", "brief", "summary"} {
		page.openLane(h, "door/"+tab)
		page.until(`document.querySelector(".` + tab + `-tab") && !document.querySelector(".lane .apply")`)
		page.shows(".banner", "has changed since this verdict")
	}
	page.until(draft + ` === "Make it blue"`)
	page.agreesWithShow("door")
	page.fitsEverywhere("lane-stale")
	page.activate(".check")
	page.shows(".verdict", "2 files")
	page.posted("/lanes/door/check")

	page.clickAt(page.click(".send"), 2)
	page.until(draft + ` === ""`)
	page.posted("/lanes/door/revise")
	page.shows(".findings", "Attempt 2", "Completed after")

	// The checkout moves on and conflicts, and a revision mends that.
	w.write("src/a.txt", "green\n")
	w.commit()
	page.activate(".rebase")
	page.shows(".verdict", "src/a.txt has conflict markers", "laneward check door")
	page.agreesWithShow("door")
	page.fitsEverywhere("lane-conflict")
	page.openLane(h, "door/changes")
	page.shows(".file .tag.failed", "conflict")
	page.openLane(h, "door")
	page.activate(`[data-label="revise"] button`)
	page.until(draft + `.startsWith("Resolve the conflicts")`)
	page.press(kb.Enter+kb.Enter, chromedp.ModifierCtrl)
	page.shows(".findings", "Attempt 3", "Completed after")
	page.posted("/lanes/door/rebase", "/lanes/door/revise")

	page.openLane(h, "door/brief")
	page.shows(".history", "Any colour will do.", "Make it blue")
	titles := evaluate[string](page, `[...document.querySelectorAll(".history .title")].map((e) => e.textContent.replace(/onto \w+/, "onto X")).join("; ")`)
	if want := "Brief; Attempt 1 · passed; Attempt 1, judged again · passed; Revision; Attempt 2 · passed; " +
		"Attempt 2, rebased onto X · failed; Revision; Attempt 3 · passed"; titles != want {
		t.Errorf("history: %s", titles)
	}
	page.fitsEverywhere("lane-history")

	// The page stays where it is while the person types in the box.
	page.until(`document.querySelector(".lane").scrollHeight > innerHeight + 100`)
	evaluate[bool](page, `document.activeElement.blur(), document.querySelector(".lane").scrollTop = 0, true`)
	page.press("cThanks")
	page.until(draft + ` === "Thanks" && document.querySelector(".lane").scrollTop === 0`)

	// A removal that would lose work asks twice, and a quick hand gets past neither question.
	page.openLane(h, "door")
	page.activate(".remove")
	page.shows(".banner", "Remove door?", "14 days")
	page.fitsEverywhere("lane-remove")
	at := page.click(".confirm")
	page.shows(".banner", "would lose work", "Nothing has been removed")
	page.clickAt(at, 2)
	page.fitsEverywhere("lane-force")
	page.activate(".cancel")
	page.activate(".dismiss")
	page.shows(".status", "Dismissed")
	page.activate(".undismiss")

	// An apply says why it is refused, and that its result is not what was judged.
	w.write("src/a.txt", "uncommitted\n")
	page.activate(".apply")
	page.shows(".banner.bad", "src/a.txt")
	w.write("src/a.txt", "green\n", "src/later", "later\n")
	w.commit()
	page.activate(".apply")
	page.shows(".banner.caution", "Applied to", "judged")
	page.shows(".status", "Applied")
	page.until(`!document.querySelector(".lane .apply") && !document.querySelector(".findings").textContent.includes("take it")`)
	page.fitsEverywhere("lane-applied")
	if got := w.read(w.repo, "src/a.txt"); got != "purple\n" {
		t.Errorf("the checkout has %q", got)
	}

	// The revision that was begun above, and never sent, is work too.
	w.eventually("the hub has the draft", func() bool { return strings.Contains(h.get("/drafts/door"), "Thanks") })
	page.activate(".remove")
	page.activate(".confirm")
	page.shows(".banner.bad", "have not sent: a revision", "Nothing has been removed")
	page.fits("lane-unsent")
	page.activate(".force")
	page.shows(".removed", "door is removed", "worktree add", "never sent: a revision")
	page.fitsEverywhere("lane-removed")
}

func TestDashboardFollowsALaneThatIsStoppedOrCannotRun(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	w.completed(w.run("one", "echo one >src/a.txt", "--own", "src"))
	w.completed(w.run("two", "echo two >src/a.txt", "--own", "src"))
	w.add("both", "true", "--after", "one", "--after", "two")
	w.add("loud", `seq 300; `+untilReleased+`; seq 1000000 1200000; echo the end; sleep 600`)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".connection", "Live")

	page.openLane(h, "both/log")
	page.shows(".status", "Could not run")
	page.shows(".banner.bad", "could not be run", "src/a.txt")
	page.openLane(h, "both")
	page.fitsEverywhere("lane-trouble")

	// More output comes than the page holds, however slowly it comes, while the person reads its start.
	page.openLane(h, "loud/log")
	page.shows(".log", "300\nwaiting")
	const place = `{ const log = document.querySelector(".log"); [log.scrollTop, log.getBoundingClientRect().top, log.textContent.slice(0, 500)].join() }`
	evaluate[int](page, `document.querySelector(".log").scrollTop = 100`)
	before := evaluate[string](page, place)
	w.release("loud")
	page.shows(".latest", "newer output")
	if after := evaluate[string](page, place); after != before {
		t.Errorf("the log has moved from %.40q to %.40q", before, after)
	}
	page.fitsEverywhere("lane-log")
	page.click(".latest")
	page.shows(".log", "1200000\nthe end")

	page.openLane(h, "loud")
	page.shows(".revise", "reads this at its next attempt")
	page.activate(".stop")
	page.activate(".retry")
	page.shows(".status", "Running")
	const runs = `[...document.querySelectorAll(".run h3")].map((e) => e.firstChild.data + ": " + e.lastChild.textContent.split(" · ")[0]).join("; ")`
	page.yields(runs, "Attempt 1, resumed: running; Attempt 1: stopped before its verdict")
	page.fitsEverywhere("lane-resumed")

	// What is being typed to a lane that is removed stays in its box.
	page.click(".revise textarea")
	page.press("Go ")
	w.ok("stop", "loud")
	w.awaitStatus("loud", lane.Pending)
	w.ok("rm", "--force", "loud")
	page.shows(".revise", "no lane to send this to")
	page.press("on, just quietly")
	if got := evaluate[string](page, `document.querySelector(".revise textarea").value + location.hash`); !strings.HasPrefix(got, "Go on, just quietly#/loud") {
		t.Errorf("got %q", got)
	}
}
