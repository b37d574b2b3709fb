package browser

import (
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

func TestIdentity(t *testing.T) {
	scenarios{
		"a return on three successive days":  threeSuccessiveDays,
		"two units of one name":              twoUnitsOfOneName,
		"a stop that is owed from yesterday": aStopOwedFromYesterday,
	}.run(t)
}

// days returns a function that visits the console in a browser that was closed in between. The browser keeps its
// storage, and gives each device a new id.
func days(t *testing.T, binary string) (visit func(day string, act func(*testing.T, home))) {
	s, profile := startServer(t, binary), t.TempDir()
	assistant := s.newAgent("Assistant")
	return func(day string, act func(*testing.T, home)) {
		passed := t.Run(day, func(t *testing.T) {
			b := launch(t, "WebBluetooth", chromedp.UserDataDir(profile))
			h := home{b.emulate(bletest.NewPeripheral(t, simulation)), s, agent{t, assistant.ClientSession}}
			s.signIn(b)
			act(t, h)
		})
		require.True(t, passed)
	}
}

func (h home) rename(name, nickname string) {
	h.click(name, "In this tab")
	h.fill(input("Your name for it"), nickname+kb.Enter)
	h.await(`document.querySelector("h1").textContent === "` + nickname + `"`)
	h.click("← All devices")
}

const cardsAndRows = `document.querySelectorAll("article, .list:has(.confirm) li").length`

func threeSuccessiveDays(t *testing.T, binary string) {
	visit := days(t, binary)
	gentle := object{"device": "Mine", "output": "suck", "primary_percent": 30, "duration_seconds": 1}
	visit("the first day", func(_ *testing.T, h home) {
		h.allowMotor()
		h.fill(input("Strongest"), "80"+kb.Enter)
		h.sees("vibrate 4 of 5")
		h.rename("ST462A", "Mine")
		h.click("Hide these steps")
	})
	visit("the second day", func(t *testing.T, h home) {
		h.sees("Not here now")
		h.review("away")
		require.Contains(t, h.agent.call("set_strength", gentle), "Ask the owner")
		h.add(motor)
		h.sees("Is this your Mine?")
		h.sees("“May control”, at up to 80%")
		h.review("identity")
		require.Contains(t, h.agent.call("set_strength", object{"primary_percent": 20}), `"ok":false`)
		require.Empty(t, h.peripheral.Writes(), "access does not pass without an answer")
		h.click("Yes, it is", "In this tab")
		h.fill(input("Strongest"), "30"+kb.Tab+"1 min"+kb.Enter)
		h.sees("suck 76 of 255")
		require.Equal(t, "1", h.text(cardsAndRows))
		h.click("No access")
		h.sees("Agents see its name")
	})
	visit("the third day", func(t *testing.T, h home) {
		h.add(motor)
		h.sees("“No access”, at up to 30%, for up to 1 min")
		h.click("Yes, it is", "In this tab")
		h.seesNo("Is this your")
		require.Equal(t, "1", h.text(cardsAndRows))
		require.Equal(t, []settings{{"none", 30, 60}}, h.settings())

		require.Contains(t, h.agent.call("set_strength", gentle), "guard_denied")
		h.click("Allow")
		h.sees("Agents can also use")
		require.Equal(t, []settings{{"control", 30, 60}}, h.settings())
		h.agent.ok("set_strength", gentle)
		require.Equal(t, "55040000014caa", h.peripheral.WrittenHex()[0])

		h.click("Mine")
		h.click("Its activity")
		h.sees("80%")
	})
}

func twoUnitsOfOneName(t *testing.T, binary string) {
	visit := days(t, binary)
	visit("both are set up", func(t *testing.T, h home) {
		h.allowMotor()
		h.add(twin)
		require.Equal(
			t,
			"2",
			h.text(`new Set([...document.querySelectorAll("article h2")].map((e) => e.innerText)).size`),
		)
		h.seesNo("Is this your")
		h.fill(input("Strongest"), "100"+kb.Enter)
		h.sees("vibrate 5 of 5")
		h.click("ST462A", "vibrate 5 of 5")
		h.fill(input("Your name for it"), "Strong"+kb.Enter)
		h.click("← All devices")
		h.await(control("Strong"))
		h.rename("ST462A", "Gentle")
	})
	visit("one comes back", func(t *testing.T, h home) {
		h.add(twin)
		h.sees("Is this one of your devices?")
		h.review("twins", "article")
		h.click("Yes, it is Gentle")
		h.seesNo("Is this one of your devices?")
		require.ElementsMatch(t, []settings{{"control", 100, 900}, {"none", 20, 900}}, h.settings())

		t.Log("one that is removed comes back as a stranger")
		h.click("Remove… Strong")
		h.click("Remove it")
		h.seesNo("Not here now")
		h.add(motor)
		h.seesNo("Is this your")
		require.Equal(t, []settings{{"none", 20, 900}, {"none", 20, 900}}, h.settings())
	})
}

func aStopOwedFromYesterday(t *testing.T, binary string) {
	visit := days(t, binary)
	visit("the browser closes before the stop", func(_ *testing.T, h home) {
		h.allowMotor()
		h.startMotor(60)
		h.text(`BluetoothRemoteGATTCharacteristic.prototype.writeValueWithResponse = () => new Promise(() => {})`)
		h.click("Stop")
		h.sees("Turn ST462A off by hand")
	})
	visit("the device comes back", func(t *testing.T, h home) {
		h.sees("Turn ST462A off by hand")
		h.click("Hide")
		h.add(motor)
		bletest.Eventually(t, "the stop arrives", func() bool {
			return slices.Contains(h.peripheral.WrittenHex(), stopFrames[3])
		})
		h.await(`document.title.includes("unconfirmed")`) // it may have been another unit
		h.click("Yes, it is", "In this tab")
		h.await(`document.title === "Stop is on · Gattkeeper"`)
		require.Subset(t, stopFrames, h.peripheral.WrittenHex())
		h.agent.ok("stop_device", nil)
		require.Contains(t, h.server.run("status", "--json"), `"running":[]`)
	})
}
