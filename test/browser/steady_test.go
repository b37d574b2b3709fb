package browser

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

func TestViewsChangeInPlace(t *testing.T) {
	scenarios{
		"typed limits on a slow network": typedLimitsOnASlowNetwork,
		"a change elsewhere":             aChangeElsewhere,
		"two local units of one name":    twoLocalUnitsOfOneName,
		"double clicks":                  doubleClicks,
	}.run(t)
}

// settings is what the server has stored for a device.
type settings struct {
	Access  string
	Cap     float64 `json:"max_percent"`
	Seconds float64 `json:"max_duration_seconds"`
}

// ask calls the REST API as the page does, and returns the answer's JSON or the error's text.
func (b *tab) ask(path string) string {
	return b.text(`import("/console/api.js").then(({api}) => api("GET", "` + path + `")).then(JSON.stringify, String)`)
}

func (b *tab) settings() []settings {
	var list struct{ Devices []settings }
	require.NoError(b.t, json.Unmarshal([]byte(b.ask("devices/ble")), &list))
	return list.Devices
}

func (s *server) countOf(operation string) int {
	return strings.Count(s.run("audit", "--json", "--limit", "1000"), `"operation":"`+operation+`"`)
}

func typedLimitsOnASlowNetwork(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.allowMotor()
	grants := h.server.countOf("grant")
	h.server.wire.Delay(200 * time.Millisecond)

	t.Log("nothing is saved by typing, or by leaving the field")
	h.fill(input("Strongest"), "5%"+kb.Tab)
	h.press("30 s")
	h.sees("Not saved yet. It is still at up to 20%, for up to 15 min")
	h.review("unsaved", "article")
	require.Equal(t, []settings{{"control", 20, 900}}, h.settings())
	h.press(kb.Enter + kb.Enter)
	h.sees("suck 12 of 255")
	require.Equal(t, []settings{{"control", 5, 30}}, h.settings())
	require.Equal(t, grants+1, h.server.countOf("grant"))

	t.Log("a half-typed limit changes nothing, nor does the other field")
	h.fill(input("Strongest"), "90")
	h.fill(input("Longest run"), "4"+kb.Enter)
	h.sees("write 4 s or 4 min")
	h.click("Undo")
	h.fill(input("Strongest"), "400"+kb.Enter)
	h.sees("Strongest must be from 0% to 100%")
	require.Equal(t, []settings{{"control", 5, 30}}, h.settings())

	t.Log("what is typed while a save is on its way is kept, and the last save counts")
	h.fill(input("Strongest"), "60"+kb.Enter+kb.Backspace+kb.Backspace+"40"+kb.Enter+kb.Backspace+"1")
	h.sees("It is still at up to 40%")
	require.Equal(t, "41", h.text("document.activeElement.value"))
	require.Equal(t, []settings{{"control", 40, 30}}, h.settings())

	t.Log("a save that is on its way cannot be undone, and the last level that was chosen counts")
	h.press(kb.Backspace + "0" + kb.Enter)
	require.Equal(t, "undefined", h.text(control("Undo")))
	h.sees("suck 102 of 255")
	grants = h.server.countOf("grant")
	h.text(`(async () => { for (const label of ["No access", "May read", "No access"]) {
		[...document.querySelectorAll(".segments button")].find((e) => e.textContent === label).click();
		await new Promise(requestAnimationFrame);
	} })()`)
	bletest.Eventually(t, "all three arrive", func() bool { return h.server.countOf("grant") == grants+3 })
	require.Equal(t, []settings{{"none", 40, 30}}, h.settings())

	h.server.wire.Delay(0)
	h.click("May control")
	h.sees("Agents can also use")
	require.Contains(t, h.agent.call("set_strength", object{"output": "suck", "primary_percent": 41}), `"ok":false`)
	require.Empty(t, h.peripheral.Writes())
	h.agent.ok("set_strength", object{"output": "suck", "primary_percent": 40})
	require.Equal(t, "550400000166aa", h.peripheral.WrittenHex()[0])
}

func aChangeElsewhere(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.resize(1100, 760, "light")
	h.allowMotor()
	h.add(band)
	h.click("Hide these steps")

	t.Log("a draft, its focus and an open fold outlast a change to the same device")
	h.click("Try it yourself")
	h.fill(input("Strongest"), "7")
	h.text("window.field = document.activeElement")
	h.agent.call("ble_read", object{"device": "Pulse Band", "characteristic": "2a24"})
	h.server.run("grant", "id:"+h.text(`document.querySelector("article").dataset.device`), "read")
	h.sees("Agents can read and listen")
	h.sees("An agent asks to read Pulse Band")
	h.press("5")
	require.Equal(t, "true 75", h.text(`(document.activeElement === field) + " " + field.value`))
	h.sees("runs for 3 seconds")

	t.Log("focus never passes from a request that has gone to the next one")
	h.agent.call("set_strength", object{"primary_percent": 20})
	h.sees("An agent asks to control ST462A")
	const placeOfSecond = `[...document.querySelectorAll(".request")].at(-1).getBoundingClientRect().y`
	before := h.text(placeOfSecond)
	h.click("Decline", "Pulse Band")
	h.seesNo("asks to read Pulse Band")
	h.press(kb.Enter)
	require.Equal(t, "now", h.text("document.activeElement.id"))
	require.Equal(t, 1, h.server.countOf("decline"))
	require.Equal(t, before, h.text(placeOfSecond), "the next does not slide under the mouse")

	t.Log("an open confirmation stays open")
	h.click("ST462A")
	h.click("Remove… ST462A")
	h.click("Allow", "ST462A")
	h.sees("Agents can also use")
	h.sees("its limits are forgotten")
	h.review("confirmation", ".confirm.open .note")
}

func twoLocalUnitsOfOneName(t *testing.T, binary string) {
	file := filepath.Join(t.TempDir(), "sim.yaml")
	require.NoError(t, os.WriteFile(file, []byte(simulation), 0o600))
	b, s := launch(t, ""), startServer(t, binary, "--radio", "sim:"+file)
	s.signIn(b)
	b.click("Add ST462A", motor)
	b.fill(input("Strongest"), "5"+kb.Enter)
	b.sees("suck 12 of 255")
	b.click("Add ST462A", twin)
	b.click("No, it is a different one")
	b.click("May control", "suck 51 of 255")
	b.sees("Agents can also use")
	require.Equal(t, []settings{{"none", 5, 900}, {"control", 20, 900}}, b.settings(), "each has what its card showed")

	t.Log("what was typed and not saved goes when its device is removed")
	b.fill(input("Strongest"), "90")
	b.click("ST462A", "Not saved yet")
	b.click("Remove… ST462A")
	b.click("Remove it")
	b.click("Devices")
	b.click("Add ST462A", motor)
	b.await(`document.querySelectorAll("article").length === 2`)
	b.seesNo("Not saved yet")
}

func doubleClicks(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.resize(1100, 760, "light")
	h.server.newAgent("Second")
	h.click("Agents")
	made := h.server.countOf("create_credential")
	h.fill(input("Name"), "laptop")
	h.doubleClick("Make token", nil)
	h.sees("Copy it now")
	require.Equal(t, made+1, h.server.countOf("create_credential"))

	h.click("Revoke… Assistant")
	h.doubleClick("Revoke it", func() { h.await("!" + control("Revoke… Assistant")) })
	h.click("Revoke… laptop")
	h.click("Revoke it")
	h.seesNo("Copy it now")
	require.Equal(t, 2, h.server.countOf("revoke_credential"))
	require.Contains(t, h.server.run("token", "list"), "Second")
}
