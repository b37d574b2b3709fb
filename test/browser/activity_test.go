package browser

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

func TestActivity(t *testing.T) {
	scenarios{"filters, pages and an export": filtersPagesAndAnExport}.run(t)
}

func filtersPagesAndAnExport(t *testing.T, binary string) {
	h := newHome(t, binary)
	fillLog(t, h.server.home, 1100, 1)
	h.allowMotor()
	h.server.newAgent("Helper").call("set_strength", object{"primary_percent": 90, "reason": "=1+1"})
	h.startMotor(0.2)()
	h.click("ST462A")
	h.click("Remove… ST462A")
	h.click("Remove it")
	h.click("Activity")
	h.sees("Send its stop, because its time was up")
	h.review("activity")

	const rows = `document.querySelectorAll(".log li").length`
	h.click("Agent")
	h.review("filter")
	h.click("Helper (test)")
	h.await(rows + " === 1")
	require.Regexp(t, `(?s)ST462A.*Hold a level.*90%.*Refused.*20%`, h.text(`document.querySelector(".log").innerText`))

	folder := t.TempDir()
	must(chromedp.CallBrowser(h.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder}))
	h.click("Export CSV")
	var exported []byte
	bletest.Eventually(t, "the file is saved", func() bool {
		exported, _ = os.ReadFile(filepath.Join(folder, "gattkeeper-activity.csv"))
		return len(exported) > 0
	})
	records := must(csv.NewReader(strings.NewReader(string(exported))).ReadAll())
	require.Len(t, records, 2)
	require.Contains(t, records[1], "'=1+1")

	h.click("Outcome")
	h.click("Done")
	h.sees("Nothing matches")

	h.click("Activity")
	h.sees("Send its stop")
	h.click("Day")
	h.fill(input("Another day"), "31/01"+kb.Enter)
	h.sees("Write the year, the month and the day")
	h.click("Yesterday")
	h.seesNo("ST462A")
	h.await(rows + " === 50")
	for h.text(rows+" < 1100") == "true" {
		shown := h.text(rows)
		h.click("Show older")
		h.await(rows + " > " + shown)
	}
	h.sees("That is all")
	require.Equal(t, "1100", h.text(rows))
}
