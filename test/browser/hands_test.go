package browser

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	cdpinput "github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

func TestTheOwnersOwnControls(t *testing.T) {
	scenarios{
		"trying an output":  tryingAnOutput,
		"easing a run off":  easingARunOff,
		"a long drag":       aLongDrag,
		"by keyboard alone": byKeyboardAlone,
	}.run(t)
}

func (h home) awaitFrame(hex string) {
	h.t.Helper()
	bletest.Eventually(h.t, hex+" arrives", func() bool { return slices.Contains(h.peripheral.WrittenHex(), hex) })
}

func tryingAnOutput(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.add(motor)
	h.click("Try it yourself")
	h.tabTo(input("suck:"))
	h.press(kb.End)
	h.sees("suck: 20%")
	h.review("try", "details")
	require.Empty(t, h.peripheral.Writes(), "moving the slider starts nothing")
	h.click("Try suck")
	h.awaitFrame(suckStop[3])
	require.Equal(t, "550400000133aa", h.peripheral.WrittenHex()[0], "the top of the slider is the cap")
	h.sees("its time was up")
	require.Equal(t, []settings{{"none", 20, 900}}, h.settings())
}

func easingARunOff(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.allowMotor()
	h.fill(input("Strongest"), "80"+kb.Enter)
	h.sees("vibrate 4 of 5")
	h.agent.ok("pulse", object{"high_percent": 80, "low_percent": 20, "interval_ms": 400, "duration_seconds": 60})
	h.sees("20% to 80%, repeating every 0.8 s")
	const position = `document.querySelector(".pattern line").getAttribute("x1")`
	h.await(position + ` !== "` + h.text(position) + `"`)
	h.review("pattern")

	h.tabTo(input("Ease off"))
	h.press(kb.ArrowLeft + kb.ArrowLeft)
	h.sees("20% to 40%")
	h.sees("Eased off to 40%")
	before := len(h.peripheral.Writes())
	h.press(kb.ArrowRight + kb.End)
	h.await(`document.activeElement.value === "2"`)
	h.review("eased")

	require.Contains(t, h.agent.ok("device_status", nil), `"eased"`)
	require.Contains(t, h.agent.call("set_strength", object{"primary_percent": 60}), "eased")
	bletest.Eventually(t, "it plays on", func() bool { return len(h.peripheral.Writes()) > before+3 })
	require.ElementsMatch(t, []string{vibrate, "55030000010200"},
		slices.Compact(slices.Sorted(slices.Values(h.peripheral.WrittenHex()[before:]))))

	h.press(kb.Home)
	h.awaitFrame(vibrateStop[3])
	h.sees("Nothing is running")
}

// The second output has five steps and the first 255, so which of them is the stronger changes on the way down.
func aLongDrag(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.allowMotor()
	h.fill(input("Strongest"), "100"+kb.Enter)
	h.sees("suck 255 of 255")
	h.agent.ok("set_strength", object{"output": "suck", "primary_percent": 100, "secondary_percent": 80})
	_, y := h.pointAt(input("Ease off"))
	var left, width float64
	must(
		fmt.Sscan(
			h.text(`(({x, width}) => x + " " + width)(`+input("Ease off")+`.getBoundingClientRect())`),
			&left,
			&width,
		),
	)
	const thumb = 16
	moveTo := func(kind cdpinput.DispatchMouseEventType, percent int) {
		x := left + thumb/2 + (width-thumb)*float64(percent)/100
		must(chromedp.Run(h.ctx, chromedp.MouseEvent(kind, x, y, chromedp.ButtonLeft, chromedp.ClickCount(1))))
	}
	moveTo("mousePressed", 100)
	for percent := 99; percent >= 30; percent-- {
		moveTo("mouseMoved", percent)
		time.Sleep(40 * time.Millisecond)
	}
	moveTo("mouseReleased", 30)
	h.await(`/Eased off to (29|30)/.test(document.body.innerText)`)
	isAbout30 := regexp.MustCompile(`^55040000014[b-e]aa$`).MatchString
	bletest.Eventually(
		t,
		"it runs at 30%",
		func() bool { return slices.ContainsFunc(h.peripheral.WrittenHex(), isAbout30) },
	)
	require.NotContains(t, h.text("document.body.innerText"), "Out of touch")
}

func byKeyboardAlone(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.wanted.Store(motor)
	h.enter("Add a device")
	h.await(`document.activeElement.matches("article")`)
	h.agent.call("set_strength", object{"primary_percent": 20})
	h.enter("Allow")
	h.sees("Agents can also use")
	h.tabTo(input("Strongest"))
	h.press("25" + kb.Enter)
	h.sees("suck 63 of 255")
	awaitStop := h.startMotor(60)
	h.enter("Less")
	h.sees("Sent “Less”")

	t.Log("Esc stops while a list is open")
	h.enter("Activity")
	h.enter("Outcome")
	h.tabTo(control("Refused"))
	h.press(kb.Escape)
	awaitStop()
	h.press(kb.Enter)
	h.await(`location.hash === "#activity?outcome=refused" && document.activeElement.matches("summary")`)
	h.enter("Arm again")
	h.seesNo("Stop is on")

	h.enter("Agents")
	h.tabTo(input("Name"))
	h.press("typed" + kb.Enter)
	h.sees("Copy it now")
	h.enter("Devices")
	h.enter("ST462A")
	h.enter("Remove… ST462A")
	h.enter("Remove it")
	h.sees("not on your list")
	h.enter("Stop")
	h.sees("Nothing will resume")
}
