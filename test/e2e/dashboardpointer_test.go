package e2e

import (
	"fmt"

	"github.com/chromedp/cdproto/input"
)

// The page redraws whenever the hub answers, so an element can move between the moment at
// which a test measures it and the click. The page also refuses a click on a control that
// has only just come under the pointer. The functions here allow for both.

// pointAt moves the pointer to the middle of an element, once that can be used. It scrolls
// only if the element is off the screen or covered.
func (b *browser) pointAt(selector string) spot {
	b.w.t.Helper()
	script := fmt.Sprintf(`(() => {
		const element = document.querySelector(%q);
		if (!element?.checkVisibility() || element.matches(":disabled, [aria-disabled=true]")) return [];
		const uncoveredMiddle = () => {
			const box = element.getClientRects()[0], X = box.x + box.width / 2, Y = box.y + box.height / 2;
			return element.contains(document.elementFromPoint(X, Y)) ? [{X, Y}] : [];
		};
		if (uncoveredMiddle().length === 0) element.scrollIntoView({block: "center"});
		return uncoveredMiddle() })()`, selector)
	var found []spot
	b.w.eventually("the pointer can reach "+selector, func() bool {
		found = evaluate[[]spot](b, script)
		return len(found) > 0
	}, b)
	b.mouse(input.DispatchMouseEventParams{Type: "mouseMoved", X: found[0].X, Y: found[0].Y})
	return found[0]
}

// clickTest returns a script for a function that takes a mouse event, and reports whether the element would accept it.
func clickTest(selector string) string {
	return fmt.Sprintf(`%s.then(({missedItsTarget}) => (event) => {
		const element = document.querySelector(%q), action = element?.dataset.action;
		return Boolean(element?.contains(event.target)) && !(action && missedItsTarget(event, action)) })`, pageModule("pointer.js"), selector)
}

// wouldAccept reports whether a click at that spot would now reach the element.
func (b *browser) wouldAccept(selector string, at spot) bool {
	b.w.t.Helper()
	return evaluate[bool](b, fmt.Sprintf(`%s.then((accepts) => accepts({clientX: %[2]v, clientY: %[3]v, target: document.elementFromPoint(%[2]v, %[3]v)}))`,
		clickTest(selector), at.X, at.Y))
}

// click gives an element exactly one click, and returns where. If the element moves away at
// the last moment, the page does not get that click, and the pointer follows the element.
func (b *browser) click(selector string) (at spot) {
	b.w.t.Helper()
	intercept := fmt.Sprintf(`%s.then((accepts) => {
		const listening = new AbortController(), options = {capture: true, signal: listening.signal};
		const withhold = (event) => (event.preventDefault(), event.stopImmediatePropagation());
		let pressed = false, clicked = false;
		addEventListener("mousedown", (event) => {
			pressed = accepts(event);
			if (!pressed) withhold(event);
		}, options);
		addEventListener("click", (event) => {
			listening.abort();
			clicked = pressed && accepts(event);
			if (!clicked) withhold(event);
		}, options);
		// The press alone can make an element go, by taking the focus from a field.
		window.endClick = () => (listening.abort(), clicked || (pressed && !document.querySelector(%q)));
		return true })`, clickTest(selector), selector)
	b.w.eventually("a click reaches "+selector, func() bool {
		at = b.pointAt(selector)
		if !b.wouldAccept(selector, at) {
			return false
		}
		evaluate[bool](b, intercept)
		b.clickAt(at, 1)
		return evaluate[bool](b, "endClick()")
	}, b)
	return at
}
