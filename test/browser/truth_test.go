package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

func TestWhatThePageShowsIsTrue(t *testing.T) {
	scenarios{
		"a server that goes silent":                 aServerThatGoesSilent,
		"sensors that fall silent":                  sensorsThatFallSilent,
		"a console that was closed":                 aConsoleThatWasClosed,
		"a device removed while its tab is offline": aDeviceRemovedWhileItsTabIsOffline,
		"a run in another process":                  aRunInAnotherProcess,
	}.run(t)
}

func aServerThatGoesSilent(t *testing.T, binary string) {
	b, s := launch(t, ""), startServer(t, binary, "--radio", "demo")
	s.run("grant", "C0:DE:00:00:00:04", "control")
	s.signIn(b)
	s.newAgent("Assistant").ok("set_strength", object{"device": "ST462A", "primary_percent": 20})
	b.await(`document.title === "Running: ST462A · Gattkeeper"`)
	b.text(`scrollTo(0, 1e6)`)
	b.pointAt(`document.querySelector("[role=timer]")`)
	require.NotEqual(t, "0", b.text("scrollY"), "the run is in view at the foot of the page")

	s.wire.Silence()
	b.await(`document.title === "May be running: ST462A · Gattkeeper"`)
	b.sees("Check your network")
	require.NotRegexp(t, `(?i)online|running now|\d left`, b.text("document.body.innerText"))
	b.review("out-of-touch")
	s.wire.Restore()
	b.sees("Running now")

	// Otherwise the guardian would stop the output once the server is killed, and write to a folder that is being removed.
	s.run("stop")
}

func aDeviceRemovedWhileItsTabIsOffline(t *testing.T, binary string) {
	h, other := newHome(t, binary), launch(t, "")
	other.open(h.server.run("token", "link")) // it does not go through the wire
	h.allowMotor()
	awaitStop := h.startMotor(60)
	h.server.wire.Silence()
	awaitStop()
	other.sees("Turn ST462A off by hand")
	other.click("ST462A")
	other.click("Remove… ST462A")
	other.click("Remove it")
	other.sees("not on your list")

	h.server.wire.Restore()
	other.sees("Nothing is running")
	h.await(`!document.querySelector("article")`)
	require.Empty(t, h.settings())
}

func aRunInAnotherProcess(t *testing.T, binary string) {
	b, s := launch(t, ""), startServer(t, binary)
	s.signIn(b)
	other := s.command("set", "--radio", "demo", "--device", "ST462A", "--percent", "20")
	require.NoError(t, other.Start())
	b.await(`document.querySelector("article .chip")?.textContent === "Running"`)
	b.press(kb.Escape)
	_ = other.Wait() // its status says that it was stopped
	b.await(`document.title === "Stop is on · Gattkeeper"`)
}

func sensorsThatFallSilent(t *testing.T, binary string) {
	file := filepath.Join(t.TempDir(), "sensors.yaml")
	const sensors = `
devices:
  - id: C0:00:00:00:00:01
    name: Band
    services:
      - {uuid: 180d, characteristics: {uuid: 2a37, properties: notify, notify: {every: 600ms, hex: ["0048", "004c", "0047"]}}}
      - {uuid: 181a, characteristics: {uuid: 2a6e, properties: notify}}
  - {id: "C0:00:00:00:00:02", name: Beacon, connectable: false, service_data: {fcd2: "40 026608"}}
`
	require.NoError(t, os.WriteFile(file, []byte(sensors), 0o600))
	b, s := launch(t, ""), startServer(t, binary, "--radio", "sim:"+file)
	s.signIn(b)
	b.click("Add Beacon")
	b.await(`document.querySelector("article")?.innerText.includes("temperature 21.5")`)
	b.click("Beacon")
	b.await(`document.querySelector(".tile")?.innerText.includes("21.5 °C")`)
	b.review("beacon")
	b.text(`(window.before = true, location.reload())`)
	b.await(`!window.before && document.querySelector(".tile")`)
	require.NotContains(t, s.run("audit", "--json"), "device_unavailable", "it is not connected to")

	b.click("Devices")
	b.click("Add Band")
	b.click("Band")
	b.sees("Temperature: it has notified nothing yet")
	b.sees("71 bpm")
	b.sees("Silent. This came")
	require.Equal(
		t,
		"true",
		b.text(`(({x, width}) => x + width < 285)(document.querySelector(".chart .line").getBBox())`),
		"the line ends where the values did",
	)
	b.review("silent")
}

func aConsoleThatWasClosed(t *testing.T, binary string) {
	b, s := launch(t, ""), &server{t: t, binary: binary, home: t.TempDir()}
	opener, opened := filepath.Join(s.home, "browser"), filepath.Join(s.home, "opened")
	require.NoError(t, os.WriteFile(opener, []byte("#!/bin/sh\necho \"$1\" >> \"$HOME/opened\"\n"), 0o700))
	openLink := func(number int) {
		var links []string
		bletest.Eventually(t, "a link is opened", func() bool {
			text, _ := os.ReadFile(opened)
			links = strings.Fields(string(text))
			return len(links) == number
		})
		b.open(links[number-1])
		b.sees("Online")
	}
	stdio := s.command("mcp", "--radio", "demo")
	stdio.Env = append(stdio.Env, "BROWSER="+opener)
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil)
	assistant := agent{t, must(client.Connect(t.Context(), &mcp.CommandTransport{Command: stdio}, nil))}
	defer assistant.Close()

	run := object{"device": "ST462A", "primary_percent": 20}
	require.Contains(t, assistant.call("set_strength", run), "open in their browser")
	openLink(1)
	b.click("Allow")
	b.sees("Agents can also use")
	assistant.ok("set_strength", run)

	b.open("about:blank")
	bletest.Eventually(t, "the agent is no longer told that it is open", func() bool {
		refusal := assistant.call("set_strength", object{"device": "Triones-Demo", "primary_percent": 20})
		return strings.Contains(refusal, "guard_denied") && !strings.Contains(refusal, "open in their browser")
	})
	assistant.ok("set_strength", run)
	openLink(2)
	b.sees("Running now")
	b.click("Agents")
	b.sees("gattkeeper setup claude-desktop")

	require.NoError(t, assistant.Close())
	b.sees("Out of touch")
	b.seesNo("Running now")
}
