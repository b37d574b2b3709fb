// Package browser runs the console in headless Chromium, whose own Web Bluetooth talks to an emulated adapter.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

const patience = 20 * time.Second

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type tab struct {
	t    testing.TB
	ctx  context.Context
	quit func()
}

// watchForFaults keeps whatever the page's script throws, or its policy refuses.
const watchForFaults = `window.faults = [];
	addEventListener("error", (e) => faults.push(e.message));
	addEventListener("unhandledrejection", (e) => faults.push(String(e.reason?.stack ?? e.reason)));
	addEventListener("securitypolicyviolation", (e) => faults.push(e.violatedDirective));`

// launch leaves out chromedp's default flags, which turn timer throttling off.
func launch(t testing.TB, features string, more ...chromedp.ExecAllocatorOption) *tab {
	testenv.Require(t, "chromium")
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath("chromium"),
		chromedp.Flag("enable-features", features),
		chromedp.Flag("blink-settings", "primaryHoverType=2,availableHoverTypes=2"), // it has a mouse
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync") {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, cancel := chromedp.NewContext(allocator)
	b := &tab{t: t, ctx: ctx}
	b.quit = sync.OnceFunc(func() {
		assert.Empty(t, b.text(`(window.faults ?? []).join("\n")`))
		if t.Failed() {
			t.Log(b.text("document.body.innerText"))
		}
		_ = chromedp.Cancel(ctx)
		cancel()
		stop()
	})
	t.Cleanup(b.quit)
	b.open("about:blank")
	b.inject(watchForFaults)
	b.resize(390, 844, "light")
	return b
}

func (b *tab) open(url string) { must(chromedp.Run(b.ctx, chromedp.Navigate(url))) }

func (b *tab) inject(script string) {
	must(
		chromedp.Call(
			b.ctx,
			page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: script},
		),
	)
}

// text is the expression's value, or its failure.
func (b *tab) text(expression string) string {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	value, err := chromedp.Run(
		ctx,
		chromedp.Evaluate[string]("(async () => String(await ("+expression+")))()", chromedp.EvalAwaitPromise),
	)
	if err != nil {
		return err.Error()
	}
	return value
}

func (b *tab) await(condition string) {
	b.t.Helper()
	for end := time.Now().Add(patience); b.text("Boolean("+condition+")") != "true"; time.Sleep(20 * time.Millisecond) {
		require.True(b.t, time.Now().Before(end), "gave up waiting for %s", condition)
	}
}

func (b *tab) sees(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.body.innerText.toLowerCase().includes(%q)", strings.ToLower(text)))
}

func (b *tab) seesNo(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("!document.body.innerText.toLowerCase().includes(%q)", strings.ToLower(text)))
}

// newTab opens a page in another tab of the same browser.
func (b *tab) newTab(url string) *tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	other := &tab{t: b.t, ctx: ctx, quit: closeTab}
	b.t.Cleanup(closeTab)
	other.open(url)
	return other
}

func (b *tab) bringToFront() { must(chromedp.Call(b.ctx, page.BringToFront, struct{}{})) }

func (b *tab) resize(width, height int64, scheme string) {
	must(
		chromedp.Call(
			b.ctx,
			emulation.SetDeviceMetricsOverride,
			emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1},
		),
	)
	must(
		chromedp.Call(
			b.ctx,
			emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{
				Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
			},
		),
	)
}

// review checks a state at two widths and in both themes, and saves pictures of it in $SCREENSHOTS if that is set.
// They show the top of the page, or else what the selector focus finds.
func (b *tab) review(state string, focus ...string) {
	b.t.Helper()
	checker, err := os.ReadFile("../node_modules/axe-core/axe.min.js")
	if err != nil {
		testenv.Missing(b.t, "`npm ci` in test")
	}
	must(chromedp.Run(b.ctx, chromedp.Evaluate[bool](string(checker)+";true")))
	const faults = `axe.run({preload: false}).then((r) => r.violations.map((v) => v.id + ": " + v.nodes[0].html))`
	for _, size := range [][2]int64{{1100, 760}, {390, 844}} {
		for _, scheme := range []string{"dark", "light"} {
			name := fmt.Sprintf("%s-%d-%s", state, size[0], scheme)
			b.resize(size[0], size[1], scheme)
			b.text(`new Promise(requestAnimationFrame)`)
			b.text(fmt.Sprintf(`document.querySelector(%q).scrollIntoView()`, append(focus, "body")[0]))
			b.photograph(name)
			assert.Equal(b.t, "true", b.text("document.documentElement.scrollWidth <= innerWidth"), "%s fits", name)
			assert.Empty(b.t, b.text(faults), name)
		}
	}
}

func (b *tab) photograph(name string) {
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	picture := must(chromedp.Call(b.ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{}))
	require.NoError(b.t, os.WriteFile(filepath.Join(folder, name+".png"), picture.Data, 0o600))
}
