package browser

import (
	"encoding/base64"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestFirmwareIsUpdatedThroughATab(t *testing.T) {
	const address = "C0:00:00:00:00:01"
	b := launch(t, "WebBluetooth")
	board := bletest.NewPeripheral(t, `devices: {id: "`+address+`", name: Board, firmware: {version: 1.0.0}}`)
	h := home{
		adapter: b.emulate(board),
		server:  startServer(t, testenv.Gattkeeper(t), "--tools", "diagnostics,firmware"),
	}
	h.server.signIn(b)
	h.add(address)
	id := regexp.MustCompile(`"identifier":"([^"]+)"`).FindStringSubmatch(h.server.run("devices", "--json"))[1]
	h.server.run("grant", "id:"+id, "write", "--unlock", "firmware")

	image := mcuboot.Sample(mcuboot.Version{Major: 1, Minor: 1}, 6000)
	result := h.server.newAgent("Assistant").ok("ble_firmware_update", object{
		"device": id, "file": "app.bin", "file_base64": base64.StdEncoding.EncodeToString(image),
		"allow_write": true, "confirm_device": id,
	})
	require.Contains(t, result, `"status":"confirmed"`)
	require.Regexp(t, `"version":"1.1.0","hash":"\w+","active":true,"pending":false,"confirmed":true`, result)
	for _, write := range board.WrittenHex() {
		require.LessOrEqual(t, len(write), 2*20, "a browser does not tell its MTU")
	}
}
