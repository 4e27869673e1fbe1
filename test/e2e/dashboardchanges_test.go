package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// cartSource has a comment that begins far above the line that the lane edits in it.
var cartSource = "package cart\n\n/*\n" + strings.Repeat("Prices are in cents.\n", 60) + "The total is rounded down.\n*/\n\n" +
	"func Total(prices []int) (sum int) {\n\tfor _, price := range prices {\n\t\tsum += price\n\t}\n\treturn sum\n}\n"

// realSizedChange is an agent that changes 30 files. Given a revision, it saves its prompt and edits one more line.
const realSizedChange = `cd src; prompt=$(cat)
	if test -e package-lock.json; then
		printf '%s\n' "$prompt" >prompt.txt; sed -i 's/price \* 2/price/' cart.go; exit
	fi
	sed -i 's/rounded down/rounded up/; s/sum += price/sum += price * 2 \/\/ "<b>twice<\/b>"/' cart.go
	sed -i 's/old/new/' cart_test.go crlf.txt
	mv old.txt new.txt; echo 41 >>new.txt; rm a.txt
	seq -f '"package-%g": "1.0.0",' 8000 >package-lock.json
	head -c 250000 /dev/zero >logo.bin
	printf 'const ok = "a\342\200\256b\342\200\215c";\n' >größe.js
	{ head -c 20000 /dev/zero | tr '\0' '('; echo; } >wide.js
	mkdir z; for n in $(seq 21); do printf 'def f%s():\n    return "%s"\n' $n $n >z/f$n.py; done`

func newReviewWorld(t *testing.T) *world {
	w := newWorld(t, "src/cart.go", cartSource, "src/cart_test.go", "package cart // old\n",
		"src/crlf.txt", "one\r\nold\r\n", "src/old.txt", strings.Repeat("a line that moves\n", 40))
	w.write("../brief", "Add up the cart.")
	w.completed(w.run("a", realSizedChange, "--own", "src", "--brief", "../brief"))
	return w
}

// fileOf returns the selector of the panel whose heading holds name, and scrolls to it.
func (b *browser) fileOf(name string) string {
	b.w.t.Helper()
	panel := fmt.Sprintf(`[...document.querySelectorAll(".file")].find((file) => file.firstChild.textContent.includes(%q))`, name)
	b.until(panel)
	return fmt.Sprintf(`.file[data-file="%s"]`, evaluate[string](b, panel+".scrollIntoView(), "+panel+".dataset.file"))
}

func (b *browser) tap(selector string) {
	b.w.t.Helper()
	at := b.pointAt(selector)
	perform(b, chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		start := input.DispatchTouchEventParams{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y}}}
		if _, err := cdp.Call(ctx, t, input.DispatchTouchEvent, start); err != nil {
			return err
		}
		_, err := cdp.Call(ctx, t, input.DispatchTouchEvent, input.DispatchTouchEventParams{Type: "touchEnd", TouchPoints: []*input.TouchPoint{}})
		return err
	}))
}

// holdFileLists keeps the page's requests for a change's files waiting, as a slow hub would, until releaseFileLists.
func (b *browser) holdFileLists() {
	b.w.t.Helper()
	evaluate[bool](b, `{
		const send = fetch;
		const released = new Promise((resolve) => (window.releaseFileLists = resolve));
		window.fetch = (path, init) => path.includes("/diff/stat") ? released.then(() => send(path, init)) : send(path, init);
		true }`)
}

func (b *browser) releaseFileLists() {
	b.w.t.Helper()
	evaluate[bool](b, "releaseFileLists(), true")
}

func TestDashboardAndDiffShowARealSizedChange(t *testing.T) {
	w := newReviewWorld(t)
	const totals = "30 files, +8049 −5"
	w.contains(w.ok("diff", "--stat", "a"), totals, "+1     src/old.txt → src/new.txt\n", "src/größe.js",
		"src/cart_test.go  (changed test)", "src/logo.bin  (new, binary, 0 → 250000 bytes)")
	w.contains(w.ok("show", "a"), totals)
	w.contains(w.ok("ls"), totals)

	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".board", "a")
	const libraryRequests = `performance.getEntriesByType("resource").filter((entry) => entry.name.includes("highlight")).length`
	page.until(libraryRequests + " === 0")
	page.open(h.url + "/#/a/changes")
	page.shows(".change-bar", "30 files +8049 −5")
	page.shows(".file-list", "src/old.txt → src/new.txt+1 −0", "src/package-lock.jsongenerated+8000 −0", "src/logo.binbinary250 kB", "cart_test.gochanged test")
	page.until(`document.querySelectorAll(".file-row").length === 30 && document.querySelectorAll(".lines").length === 28`)
	page.fits("changes-top")

	cart := page.fileOf("cart.go")
	page.shows(cart+" .added .hljs-comment.edited", "up")
	page.shows(cart, "<b>twice</b>")
	page.until(libraryRequests + " === 1") // a second one would not have been checked against the hash
	page.fits("changes-code")
	page.click(cart + " .gap button:last-of-type")
	page.shows(cart+" .hljs-keyword", "package")
	page.shows(page.fileOf("crlf.txt")+" .added", `+new\r`)
	page.shows(page.fileOf("größe.js")+" .added", `"a\u202eb\u200dc"`)

	wide := page.fileOf("wide.js")
	page.fits("changes-folded")
	page.click(wide + " button.remark")
	page.shows(wide, strings.Repeat("(", 20000))
	binary := page.fileOf("logo.bin")
	page.click(binary + " .folded button")
	page.shows(binary, "000000f0  00 00")
	lock := page.fileOf("package-lock.json")
	page.click(lock + " .folded button")
	page.shows(lock, `"package-4000"`, "Only the start")
	page.click(lock + " .folded button")
	page.shows(lock, `"package-8000"`)

	// An edit after the verdict is not passed off as judged.
	later := filepath.Join(w.show("a").Worktree, "src/later.txt")
	w.noError(os.WriteFile(later, []byte("unjudged\n"), 0o644))
	page.shows(".showing", "This is what was judged")
	page.shows(".change-bar", "30 files")
	page.click(".showing button")
	page.shows(".file", "src/later.txt", "+unjudged")
	page.shows(".change-bar", "1 file +1 −0")
	page.fits("changes-stale")

	// A line is not taken away from under a comment that is being typed.
	page.click(".line .numbers")
	page.press("Why")
	w.noError(os.WriteFile(later, []byte("newer\n"), 0o644))
	page.shows(".change-bar", "Show newer edits")
	page.press(" this?")
	page.click(".change-bar .newer")
	page.shows(".file", "+newer")
	page.shows(".send-comments .comment", "src/later.txt:1", "+unjudged")
	page.until(`document.querySelector(".comment textarea").value === "Why this?"`)
	page.fits("changes-outdated")
}

func TestDashboardSendsCommentsAsOneRevision(t *testing.T) {
	w := newReviewWorld(t)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".board", "a")
	page.open(h.url + "/#/a/changes")
	const isTyping = `document.activeElement.matches(".comment textarea")`

	// By mouse, on two lines. Files that are still to come would move them.
	page.until(`document.querySelectorAll(".lines").length === 28`)
	cart := page.fileOf("cart.go")
	page.click(cart + ` [data-new="69"]`)
	page.until(isTyping)
	page.press("Not twice.")
	above := page.pointAt(cart + ` [data-new="68"]`)
	for _, kind := range []input.DispatchMouseEventType{"mousePressed", "mouseReleased"} {
		page.mouse(input.DispatchMouseEventParams{Type: kind, X: above.X, Y: above.Y, Button: "left", ClickCount: 1, Modifiers: shiftKey})
	}
	page.shows(cart+" .comment", "Lines 68-69")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	page.shows(cart+" .comment .text", "Not twice.")

	// By keyboard, from where that left off. This one is deleted again.
	page.press(kb.ArrowDown + kb.Enter)
	page.press("Never mind.")
	page.fits("comments-light")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	page.shows(".change-bar", "Review (2)")
	page.click(cart + " .comment ~ .comment .delete")
	page.shows(".change-bar", "Review (1)")
	page.click(cart + " .edit")
	page.press(kb.End + " Once.")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	page.press("t")
	page.fits("comments-dark")
	page.press("t")

	// By touch, on a deleted line. The text is left in its field, through another tab and a reload.
	perform(page, chromedp.EmulateViewport(360, 740, chromedp.EmulateTouch))
	page.tap(page.fileOf("src/a.txt") + " .numbers")
	page.until(isTyping)
	page.press("Keep this.")
	page.fits("comments-narrow")
	page.open(h.url + "/#/a/log")
	page.shows(".revise", "With your 2 unsent comments")
	page.click(".revise textarea")
	page.press("Near")
	page.reload()
	page.until(`document.querySelector(".revise textarea")?.value === "Near"`)
	page.open(h.url + "/#/a/changes")
	page.until(`document.querySelector(".file .comment textarea")?.value === "Keep this."`)
	page.shows(".send-comments", "2 comments")
	page.fits("comments-narrow-top")

	perform(page, chromedp.EmulateViewport(1280, 800))
	page.until(`document.querySelectorAll(".lines").length === 28`)
	page.click(".change-bar .review")
	page.press(kb.End + "ly.")
	page.fits("comments-send")
	page.recordPosts()
	page.holdFileLists()
	page.clickAt(page.click(".send-comments .send"), 2)
	// While the files shown are still those of the first attempt, they are not called revised.
	page.shows(".change-bar select", "Since your last revision")
	if evaluate[bool](page, `document.body.textContent.includes("has been revised")`) {
		t.Errorf("the page calls the first attempt's files revised:\n%s", page)
	}
	page.releaseFileLists()
	page.shows(".showing", "The lane has been revised")
	page.shows(".change-bar", "31 files")
	page.until(`document.querySelector(".showing").getBoundingClientRect().top > 0`)
	page.posted("/lanes/a/revise")
	page.until(`!document.querySelector(".comment")`)
	w.eventually("the draft has gone", func() bool { return h.get("/drafts/a") == "{}\n" })
	w.contains(w.read(w.show("a").Worktree, "src/prompt.txt"), "Nearly.\n\nsrc/a.txt:1 (deleted, as numbered before)\n> -a\nKeep this.\n\n"+
		"src/cart.go:68-69\n>  \tfor _, price := range prices {\n> -\t\tsum += price\n> +\t\tsum += price * 2 // \"<b>twice</b>\"\nNot twice. Once.")

	page.click(".showing button")
	page.shows(".file", "src/cart.go", "+\t\tsum += price //")
	page.shows(".showing", "since attempt 1")
	page.fits("comments-since")

	// What a rebase brings is not the lane's.
	w.write("main.txt", "from main\n")
	w.commit()
	w.ok("rebase", "a")
	w.contains(w.ok("diff", "--stat", "--latest", "a"), "src/cart.go", "\n2 files, ")
	w.contains(w.ok("diff", "--stat", "--attempt", "1", "a"), "30 files, +8049 −5")
	page.shows(".showing", "The lane has been revised") // the whole change again, where conflicts would show
	page.click(".showing button")
	page.shows(".showing", "a rebase brought are left out")
	page.shows(".change-bar", "2 files")
}

// shiftKey is the bit for Shift among the modifiers of a mouse event.
const shiftKey = 8
