package browser

import (
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"
)

func TestRequests(t *testing.T) {
	scenarios{"each stays as it was asked": eachRequestStaysAsItWasAsked}.run(t)
}

func eachRequestStaysAsItWasAsked(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.add(motor)
	other := h.server.newAgent("Helper")
	h.agent.call(
		"write_bluetooth_device",
		object{"characteristic": "ffe1", "value_hex": vibrate, "reason": "Raw bytes"},
	)
	other.call("set_strength", object{"primary_percent": 20, "reason": "<b>Something gentle</b>"})
	const shown = `[...document.querySelectorAll(".request")].map((card) =>
		[...card.querySelectorAll("h3, dd")].map((e) => e.textContent).join(" | ")).join("\n")`
	const write = "An agent asks to write raw bytes to ST462A | Assistant (test) | Raw bytes"
	const both = write + "\nAn agent asks to control ST462A | Helper (test) | <b>Something gentle</b>"
	h.await(`document.title === "2 requests · Gattkeeper"`)
	require.Equal(t, both, h.text(shown))
	h.review("requests")

	t.Log("neither a limit, a smaller request nor a restart answers one")
	h.click("Hide")
	h.fill(input("Strongest"), "40"+kb.Enter)
	h.sees("vibrate 2 of 5")
	other.call("connect_device", nil)
	h.server.kill()
	h.sees("Out of touch")
	h.server.start()
	h.sees("Online")
	require.Contains(t, h.text(shown), both)

	t.Log("an answer is for that request alone")
	h.click("Allow", "Something gentle")
	h.seesNo("Helper")
	require.Equal(t, write, h.text(shown))
	h.click("Decline")
	h.await(`document.title === "Gattkeeper"`)
	require.Equal(t, []settings{{"control", 40, 900}}, h.settings())
	require.Empty(t, h.peripheral.Writes())
}
