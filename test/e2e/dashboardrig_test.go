package e2e

import (
	"context"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A browser is a headless Chromium that resolves no name.
type browser struct {
	w   *world
	ctx context.Context
	// complaints are uncaught exceptions, dialogs and violations of the content security policy.
	complaints output
}

// browser starts one. chromedp turns off its background networking, and its sandbox only for root.
func (w *world) browser() *browser {
	w.t.Helper()
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true),
		chromedp.Flag("allow-pre-commit-input", true), // otherwise it may drop keys that come before a page's first frame
		chromedp.DisableGPU, chromedp.StartTimeout(90*time.Second), chromedp.WindowSize(1280, 800))...)
	ctx, _ = chromedp.NewContext(ctx)
	b := &browser{w: w, ctx: ctx}
	w.t.Cleanup(func() {
		if stop(); b.complaints.String() != "" {
			w.t.Errorf("the browser complained:\n%s", &b.complaints)
		}
	})
	w.noError(chromedp.Do(ctx))
	messages := chromedp.Console(ctx)
	go func() {
		for m, err := range messages {
			if err == nil && m.Source != "network" && (m.Type == chromedp.ConsoleException || m.Type == chromedp.ConsoleError) {
				fmt.Fprintf(&b.complaints, "%s:%d: %s\n", m.URL, m.Line+1, m.Text)
			}
		}
	}()
	go b.refuseDialogs(chromedp.Events(ctx, cdppage.JavascriptDialogOpening))
	return b
}

// refuseDialogs complains of each dialog, and closes it. An open one would stop the page from answering.
func (b *browser) refuseDialogs(dialogs iter.Seq2[cdppage.EventJavascriptDialogOpening, error]) {
	for dialog, err := range dialogs {
		if err != nil {
			return
		}
		fmt.Fprintf(&b.complaints, "%s opened a %s dialog\n", dialog.URL, dialog.Type)
		_, _ = chromedp.Run(b.ctx, chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
			_, err := cdp.Call(ctx, t, cdppage.HandleJavaScriptDialog, cdppage.HandleJavaScriptDialogParams{Accept: true})
			return err
		}))
	}
}

func perform[T any](b *browser, action chromedp.Action[T]) T {
	b.w.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 90*time.Second)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	b.w.noError(err)
	return value
}

func evaluate[T any](b *browser, script string) T {
	b.w.t.Helper()
	return perform(b, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

func (b *browser) open(url string) {
	b.w.t.Helper()
	perform(b, chromedp.Navigate(url))
}

// awaitSaved waits until the hub has what was typed. Until then the page objects to being left.
func (b *browser) awaitSaved() {
	b.w.t.Helper()
	b.until(`dispatchEvent(new Event("beforeunload", {cancelable: true}))`)
}

func (b *browser) reload() {
	b.w.t.Helper()
	b.awaitSaved()
	perform(b, chromedp.Reload())
}

func (b *browser) emptyCache() {
	b.w.t.Helper()
	perform(b, chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, network.ClearBrowserCache, cdp.Empty{})
		return err
	}))
}

// press types keys. Only after a raw key-down, which is what a keyboard sends, can a page prevent the character.
func (b *browser) press(keys string, modifiers ...chromedp.Modifier) {
	b.w.t.Helper()
	perform(b, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...), func(event *input.DispatchKeyEventParams) {
		if event.Type == kb.KeyDown {
			event.Type = "rawKeyDown"
		}
	}))
}

// pageModule returns a script for the promise of a module that the page is running.
func pageModule(name string) string {
	return fmt.Sprintf(`import(new URL(%q, document.querySelector("script[type=module]").src))`, name)
}

// until waits for a condition on the page. One that reads from an element which is not there yet is false.
func (b *browser) until(condition string) {
	b.w.t.Helper()
	script := "try { Boolean(" + condition + ") } catch (error) { if (!(error instanceof TypeError)) throw error; false }"
	b.w.eventually(condition, func() bool { return evaluate[bool](b, script) }, b)
}

// yields waits until a script's value is want.
func (b *browser) yields(script, want string) {
	b.w.t.Helper()
	var got strings.Builder
	b.w.eventually("the page has:\n"+want+"\nin place of:", func() bool {
		got.Reset()
		got.WriteString(evaluate[string](b, script))
		return got.String() == want
	}, &got)
}

// shows waits until the first element that matches selector holds every one of texts.
func (b *browser) shows(selector string, texts ...string) {
	b.w.t.Helper()
	b.until(fmt.Sprintf("%s.every(text => document.querySelector(%q)?.textContent.includes(text))", b.w.encode(texts), selector))
}

// String is the text of the page, for a failure.
func (b *browser) String() string {
	return evaluate[string](b, "document.body.innerText.slice(0, 3000)")
}

// fits fails the test if the page scrolls sideways. It keeps a screenshot in LANEWARD_SCREENSHOTS, if that is set.
func (b *browser) fits(name string) {
	b.w.t.Helper()
	if wide := evaluate[[]string](b, `[...document.querySelectorAll("html, .lane, .overview, .sheet, .dock, .board")]
		.filter(e => e.scrollWidth > e.clientWidth).map(e => e.className || e.tagName)`); len(wide) > 0 {
		b.w.t.Errorf("%s: too wide for the screen: %s", name, strings.Join(wide, ", "))
	}
	if dir := os.Getenv("LANEWARD_SCREENSHOTS"); dir != "" {
		b.w.noError(os.WriteFile(filepath.Join(dir, name+".png"), perform(b, chromedp.CaptureScreenshot()), 0o644))
	}
}

// fitsEverywhere is fits in light, in dark and at a phone's width.
func (b *browser) fitsEverywhere(name string) {
	b.w.t.Helper()
	b.fits(name + "-light")
	evaluate[string](b, `document.documentElement.dataset.theme = "dark"`)
	b.fits(name + "-dark")
	evaluate[string](b, `document.documentElement.dataset.theme = "light"`)
	size := evaluate[[2]int64](b, "[innerWidth, innerHeight]")
	perform(b, chromedp.EmulateViewport(360, 740))
	b.fits(name + "-narrow")
	perform(b, chromedp.EmulateViewport(size[0], size[1]))
}
