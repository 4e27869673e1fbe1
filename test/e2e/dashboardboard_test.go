package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
)

func rowOf(id string) string { return fmt.Sprintf(".row[data-lane=%q]", id) }

// lists waits until a lane is the first under a heading of the list.
func (b *browser) lists(section, id string) {
	b.w.t.Helper()
	b.until(fmt.Sprintf(`document.querySelector(".board #%s + .row")?.dataset.lane === %q`, section, id))
}

func TestDashboardFollowsWhatRaisesNoEvent(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"tools": {"create_tool": true}}`)
	edited := w.completed(w.run("edited", "touch src/b", "--own", "src"))
	w.completed(w.run("taken", "echo c >src/c", "--own", "src"))
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.lists("completed", "taken")
	page.open(h.url + "/#/edited/log")
	page.shows(".status", "Completed")

	w.noError(os.WriteFile(filepath.Join(edited.Worktree, "src/b"), []byte("by hand\n"), 0o644))
	w.ok("apply", "taken")
	w.commit()
	page.shows(rowOf("edited"), "Stale", "1 behind")
	page.until(`/stale/i.test(document.querySelector(".status").textContent)`)
	page.lists("applied", "taken")

	// A tool call shows beneath the open lane, once it would take no button's place.
	page.aimAt(".revise button")
	r := w.laneward("tool", "--json", "create_tool", "name=greet", "description=Waves \U0001F469\u200d\U0001F4BB", `command=["echo", "hi"]`)
	call := decode[tools.Result](w, r.stdout).ApprovalID
	page.shows(".toasts", "A tool call waits")
	page.until(`!document.querySelector(".dock")`)
	page.aimAt("h1")
	page.shows(".dock", `"command":["echo","hi"]`, "\U0001F469\\u200d\U0001F4BB")
	page.fitsEverywhere("dock")
	page.recordPosts()
	at := page.click(".dock .reject")
	page.shows(".dock", "Rejected")
	page.clickAt(at, 1)
	page.posted("/approvals/" + call)

	resume := w.suspendProcess(h.Process.Pid)
	page.shows(".connection", "Reconnecting")
	page.shows(".toasts", "The hub is not answering")
	page.fits("suspended")
	resume()
	page.shows(".connection", "Live")
}

func TestDashboardFindsALaneAmongMany(t *testing.T) {
	w := newWorld(t)
	w.write("../task", "Übersetze die Kasse\n\nMind the coupons.\n")
	w.add("stored-1-old", `printf 'APPROVAL REQUIRED: Which?\n1. Red\n2. Blue\n'; touch src/x`, "--own", "src", "--brief", "../task")
	w.storeLanes(200)
	second := filepath.Join(w.dir, "website")
	w.git("clone", "--quiet", w.repo, second)
	h, page := w.hub(), w.browser()
	h.expect(201, "POST /lanes", w.encode(map[string]any{
		"lane_id": "broken", "repo": second, "owned_paths": []string{"src"}, "agent": "claude", "original_brief": "Mend the footer",
	}))
	page.open(h.link)
	page.shows(".asked", "Which?\n1. Red\n2. Blue")
	page.lists("troubled", "broken")
	page.shows(rowOf("broken"), "website", "ANTHROPIC_API_KEY")
	page.shows(".overview", "2 lanes need you", "Could not run", "ANTHROPIC_API_KEY", "Show more (176 left)")
	page.fitsEverywhere("many")

	// The conductor keeps trying the lane, which has no error while it does.
	w.eventually("the lane is stopped between two tries", func() bool {
		if w.show("broken").Trouble == "" {
			return false
		}
		w.ok("stop", "broken")
		if w.show("broken").Trouble != "" {
			return true
		}
		w.ok("retry", "broken")
		return false
	})
	page.shows(".attention", "ANTHROPIC_API_KEY", "Dismiss")
	page.click(`[aria-label="Dismiss broken"]`)
	page.lists("dismissed", "broken")
	page.shows("h1", "1 lane needs you")

	for _, search := range []struct{ filter, id string }{{"stored-1", "stored-1"}, {"COUPONS übersetze", "stored-1-old"}, {"website", "broken"}} {
		page.press("/")
		evaluate[bool](page, `document.querySelector("#filter").select(), true`)
		page.press(search.filter + kb.Enter)
		page.until(fmt.Sprintf(`document.querySelector("h1")?.textContent === %q`, search.id))
	}

	// On a phone the list is one tap away, and starts on the first screen.
	w.ok("reject", "stored-1-old")
	w.awaitStatus("stored-1-old", lane.Failed)
	perform(page, chromedp.EmulateViewport(360, 740))
	page.open("about:blank")
	page.open(h.url)
	page.click(`.panes [aria-pressed="false"]`)
	page.lists("failed", "stored-1-old")
	page.until(`document.querySelector(".row").offsetHeight > 0 && document.querySelector(".row").getBoundingClientRect().top < 300`)
	page.fits("many-list-narrow")
}

func TestDashboardStartsALane(t *testing.T) {
	w := newWorld(t)
	w.write("src/draft.txt", "uncommitted\n")
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows("main", "No lanes yet")
	page.press("n")
	page.shows("#repo", w.repo)
	page.press("Copy the café draft")
	w.add("first", "echo first >src/first.txt", "--own", "src")
	page.lists("completed", "first")
	page.press(", whole")
	fill := func(field, text string) {
		t.Helper()
		evaluate[bool](page, fmt.Sprintf(`document.querySelector(%q).focus(), document.activeElement.select(), true`, field))
		page.press(text)
	}
	refused := func(field, why string) {
		t.Helper()
		page.press(kb.Enter, chromedp.ModifierCtrl)
		page.shows(fmt.Sprintf("[data-field=%q] .problem", field), why)
		page.until(fmt.Sprintf(`document.activeElement.id === %q`, field))
	}
	refused("owned_paths", "Name what")
	page.fitsEverywhere("new-lane")
	page.press("srcs")
	evaluate[bool](page, `document.querySelector("#agent").focus(), true`)
	page.press(kb.End)
	refused("command", "Give the command")
	page.press("cat - src/draft.txt src/first.txt >src/out.txt")
	fill("#budget", "$5")
	refused("budget", "not a whole number of tokens")
	fill("#budget", kb.Backspace)
	fill("#depends_on", "frist")
	refused("depends_on", `no lane named "frist"`)
	fill("#depends_on", "first")
	fill("#lane_id", "first")
	refused("lane_id", "exists")
	fill("#lane_id", kb.Backspace)
	refused("owned_paths", "did you mean src?")
	page.shows(".start", "Start anyway")
	page.fits("new-lane-doubt")
	fill("#owned_paths", "src, README.md")
	page.click("#dirty")

	// The draft outlives a look at another lane, and a reload.
	page.click(rowOf("first"))
	page.shows("h1", "first")
	page.reload()
	page.shows("h1", "first")
	page.press("n")
	page.until(`document.querySelector("#dirty")?.checked && document.querySelector("#agent").value`)
	page.recordPosts()
	page.clickAt(page.click(".start"), 2)
	page.shows("h1", "copy-the-cafe-draft")
	page.clickAt(page.pointAt(".revise textarea"), 3) // the rest of a series of clicks reaches nothing in the next view
	page.until(`!document.activeElement.matches("textarea")`)
	page.posted("/lanes")
	done := w.awaitStatus("copy-the-cafe-draft", lane.Completed)
	w.contains(w.read(done.Worktree, "src/out.txt"), "Copy the café draft, whole", "uncommitted\nfirst\n")

	// A doubt can be overruled. The lane then shows what add warns of, and what it strays into can be accepted.
	page.press("n")
	page.until(`document.querySelector("#original_brief")?.value === ""`)
	page.press("Stray internationalisation elsewhere")
	fill("#owned_paths", "srcs")
	fill("#command", "touch src/strayed")
	refused("owned_paths", "did you mean src?")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	page.shows(`[data-label="warnings"]`, "did you mean src?")
	page.shows(".verdict", "laneward check stray --own src/strayed")
	page.agreesWithShow("stray")
	page.fitsEverywhere("lane-accept")
	page.activate(".accept")
	page.shows(".status", "Completed")
}

func TestDashboardIntegratesLanes(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "-c",
		"if [ -e src/renamed ] && [ -e src/caller ]; then echo 'error: total is not defined'; exit 1; fi"]}]}}`)
	for _, id := range []string{"renamed", "caller", "other"} {
		w.completed(w.run(id, "echo "+id+" >src/"+id, "--own", "src"))
	}
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.recordPosts()
	page.click(".ready header input")
	page.shows(".ready header", "3 selected")
	page.fitsEverywhere("selected")
	page.clickAt(page.click(".integrate"), 2)
	page.shows("h1", "3 lanes do not pass together")
	page.posted("/integrations")
	page.shows(".clash", "caller clashes with renamed", "total is not defined")
	page.shows(".passing", "renamed", "other")
	page.shows(".remedy", "Then open caller, rebase it")
	perform(page, chromedp.EmulateViewport(1280, 400))
	page.until(`document.querySelector(".apply").getBoundingClientRect().bottom <= innerHeight`)
	perform(page, chromedp.EmulateViewport(1280, 800))
	page.fitsEverywhere("clash")

	// A lane that is no longer as it was judged cannot be applied from here.
	extra := filepath.Join(w.show("other").Worktree, "src/extra")
	w.noError(os.WriteFile(extra, nil, 0o644))
	page.shows(".finish", "Changed since: other", "Integrate again")
	page.until(`!document.querySelector(".apply")`)
	w.noError(os.Remove(extra))

	// The result outlives a reload.
	perform(page, chromedp.Reload())
	page.click(".apply")
	page.shows("h1", "Applied 2 lanes")
	page.until(`document.querySelector(".board #applied")?.textContent === "Applied2"`)
	page.shows(".clash", "caller clashes with renamed", "Commit the lanes that pass")
	page.fits("applied")
	if got := w.git("status", "--porcelain"); got != "?? src/other\n?? src/renamed" {
		t.Errorf("the checkout has %q", got)
	}

	// A stop is no failure, and leaves a way on.
	w.write(".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sleep", "600"]}]}}`)
	w.commit()
	page.open(h.url + "/#/")
	page.click(`[aria-label="Select caller"]`)
	page.activate(".integrate")
	page.shows(".progress-lines", "check test")
	page.activate(".stop")
	page.shows("h1", "Stopped")
	page.shows(".finish", "Integrate again")
}
