//go:build rigguest

package guest

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
)

func TestFirmwareIsUpdatedThoughItsLinkIsCut(t *testing.T) {
	// The image takes some 190 writes. Those that follow a cut on the same link are not counted.
	random := rand.New(rand.NewPCG(17, 0))
	cuts := fmt.Sprintf("[%d, %d]", 1+random.IntN(80), 81+random.IntN(80))
	t.Log("the link is cut at the writes", cuts)
	p := serve(t, bletest.NewPeripheral(t, `devices:
  - id: "`+bletest.ReferenceID+`"
    name: board
    mtu: 185
    firmware: {version: 1.0.0, buffer_size: 1000}
    write_faults: {writes: `+cuts+`, disconnect: true}
    services: {uuid: fff0, characteristics: {uuid: 2a26, properties: read}}`))
	u := newUser(t)
	file := filepath.Join(u.home, "app.bin")
	image := mcuboot.Sample(mcuboot.Version{Major: 1, Minor: 1}, 30_000)
	require.NoError(t, os.WriteFile(file, image, 0o644)) //nolint:gosec // another user must read it
	u.run(0, "grant", peripheralAddress, "--unlock", "firmware")

	result := u.run(0, "firmware", "update", file, "--device", peripheralAddress, "--timeout", "30",
		"--allow-write", "--confirm-device", peripheralAddress)
	t.Log(result.at("upload"))
	require.Equal(t, "confirmed", result.at("status"))
	require.EqualValues(t, 2, result.at("lost_links"))
	require.Less(
		t,
		result.at("upload", "sent_bytes"),
		float64(len(image)+2*5*1000),
		"a cut costs at most five requests",
	)
	require.Equal(t, true, result.at("images", 0, "confirmed"))

	// The board lists an image only if its bytes match its hash.
	board := &bletest.Central{T: t, Radio: p.device, ID: bletest.ReferenceID}
	board.Connect()
	require.Equal(t, "1.1.0", board.Read(board.One(ble.ShortUUID(0x2a26))))
}
