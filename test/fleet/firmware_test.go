package fleet

import (
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// The command line reaches one instance, and the gateway the other.
func TestTheCommandLineUpdatesALabsBoard(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.Gattkeeper(t))
	d := newDesk(t, s)
	d.save("token", s.agent)
	// In base64 it is larger than any other call may be.
	d.save("app.bin", string(mcuboot.Sample(mcuboot.Version{Major: 1, Minor: 1}, 800_000)))
	update := []string{
		"firmware",
		"update",
		"app.bin",
		"--device",
		"Board",
		"--allow-write",
		"--confirm-device",
		boardID + s.tag,
		"--json",
	}

	require.Equal(t, "firmware", d.run(2, update...).at("details", "lock"))
	require.Empty(t, s.received(boardID))
	requireOK(t, send(s.owning.address, s.owner, "PUT /api/devices/ble/"+boardID+s.tag+"/access",
		object{"access": "write", "unlock": []string{"firmware"}}))

	interrupted := d.command(update...)
	require.NoError(t, interrupted.Start())
	eventually(t, "the upload has begun", func() bool { return len(s.received(boardID)) > 50 })
	require.NoError(t, interrupted.Process.Signal(syscall.SIGINT))
	require.Error(t, interrupted.Wait())
	list := object{"device": boardID}
	eventually(
		t,
		"the server has let the board go",
		func() bool { return s.other.tool(s.agent, "ble_firmware_list", list).ok() },
	)
	require.Len(t, s.other.tool(s.agent, "ble_firmware_list", list).at("images"), 1)

	result := d.run(0, update...)
	require.Equal(t, "confirmed", result.at("status"))
	require.Less(t, result.at("upload", "sent_bytes"), result.at("upload", "bytes"), "it resumes")
	require.Equal(t, "1.1.0", d.run(0, "firmware", "list", "--device", "Board", "--json").at("images", 0, "version"))
	log := send(s.owning.address, s.owner, "GET /api/audit", nil).text
	require.Equal(t, 3, strings.Count(log, `"operation":"firmware_update"`))
	require.NotContains(t, log, `"operation":"write"`)
}
