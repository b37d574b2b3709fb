package browser

import (
	"fmt"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

// control is an expression for the control that has a label, in the card or row that has the text within.
func control(label string, within ...string) string {
	return fmt.Sprintf(`[...document.querySelectorAll("button, summary, a")].find((e) => e.checkVisibility() &&
		(e.ariaLabel ?? e.firstChild.textContent).trim() === %q &&
		(e.closest("li.row, .card") ?? e).textContent.includes(%q))`, label, strings.Join(within, ""))
}

// input is an expression for the first field whose label begins with some text.
func input(label string) string {
	return fmt.Sprintf(
		`[...document.querySelectorAll("input")].find((e) => e.labels[0].textContent.startsWith(%q))`, label)
}

// pointAt moves the mouse to an element, and waits until that is ready for a click. The page may move the element until
// the mouse is over it.
func (b *tab) pointAt(element string) (x, y float64) {
	b.t.Helper()
	for tries := 0; tries == 0 || b.text(element+`?.matches(":hover")`) != "true"; tries++ {
		require.Less(b.t, tries, 10, "the mouse cannot catch %s", element)
		b.await(`((e) => {
			if (!e) return false;
			const isInView = () => {
				const [r] = e.getClientRects();
				window.point = [r.x + r.width / 2, r.y + r.height / 2];
				return e.contains(document.elementFromPoint(...point));
			};
			if (!isInView()) e.scrollIntoView({block: "center"});
			return isInView() && e.ariaDisabled !== "true" && !e.closest("#page, #dock, body").querySelector(".busy");
		})(` + element + `)`)
		_, err := fmt.Sscan(b.text(`point.join(" ")`), &x, &y)
		require.NoError(b.t, err)
		must(chromedp.Run(b.ctx, chromedp.MouseEvent("mouseMoved", x, y)))
	}
	return x, y
}

func (b *tab) click(label string, within ...string) {
	b.t.Helper()
	must(chromedp.Run(b.ctx, chromedp.MouseClickXY(b.pointAt(control(label, within...)))))
}

// doubleClick calls between, if it is not nil, before the second click.
func (b *tab) doubleClick(label string, between func(), within ...string) {
	b.t.Helper()
	x, y := b.pointAt(control(label, within...))
	must(chromedp.Run(b.ctx, chromedp.MouseClickXY(x, y)))
	if between != nil {
		between()
	}
	must(chromedp.Run(b.ctx, chromedp.MouseClickXY(x, y, chromedp.ClickCount(2))))
}

// awaitConsole waits until a console that has just loaded is painted, and gives it its first key. On a busy machine,
// the very first click on a new page has been seen to fail.
func (b *tab) awaitConsole() {
	b.t.Helper()
	b.sees("Online")
	b.text(`new Promise(requestAnimationFrame).then(() => new Promise(requestAnimationFrame))`)
	b.press("x")
}

func (b *tab) press(keys string) { must(chromedp.Run(b.ctx, chromedp.KeyEvent(keys))) }

// fill types over what a field has, a key at a time.
func (b *tab) fill(field, text string) {
	b.t.Helper()
	must(chromedp.Run(b.ctx, chromedp.MouseClickXY(b.pointAt(field))))
	b.text("document.activeElement.select()")
	b.press(text)
}

// tabTo presses Tab until an element has focus.
func (b *tab) tabTo(element string) {
	b.t.Helper()
	b.await(element)
	for presses := 0; b.text("document.activeElement === "+element) != "true"; presses++ {
		require.Less(b.t, presses, 100, "Tab never reaches %s", element)
		b.press(kb.Tab)
	}
}

// enter reaches a control and presses it, by keyboard alone.
func (b *tab) enter(label string) {
	b.t.Helper()
	element := control(label)
	b.await(element + `?.ariaDisabled === null`)
	b.tabTo(element)
	b.await(`document.activeElement.ariaDisabled === null`)
	b.press(kb.Enter)
}
