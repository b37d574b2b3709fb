package sim

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim/board"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// This file connects a device that has `firmware:` to its board.

// resetDelay is how long Zephyr waits between answering a reset and restarting.
const resetDelay = 250 * time.Millisecond

// firmwareRevision gives the running version, unless the file gives it a value.
var firmwareRevision = ble.ShortUUID(0x2a26)

// validateFirmware also gives the device the SMP service, unless its table has that.
func (d *DeviceSpec) validateFirmware() error {
	if d.Firmware == nil {
		return nil
	}
	if state := d.Firmware.State; state != "" && (!filepath.IsLocal(state) || filepath.Ext(state) != ".json") {
		return yamlfile.Invalid("state must be a .json file beside the simulation file, or below it").
			WithHint("Use a plain name, such as board.json.")
	}
	if !slices.ContainsFunc(d.Services, func(s ServiceSpec) bool { return s.UUID == smp.Service }) {
		d.Services = append(d.Services, ServiceSpec{smp.Service, []CharacteristicSpec{{
			UUID:        smp.Characteristic,
			Properties:  []property{property(ble.PropWriteWithoutResponse), property(ble.PropNotify)},
			Descriptors: []DescriptorSpec{{UUID: ble.ClientConfiguration, Value: Value{Hex: []byte{0, 0}}}},
		}}})
	}
	return nil
}

// toBoardLocked passes a write to the board, and has its answer notified.
func (c *conn) toBoardLocked(spec *CharacteristicSpec, write []byte) {
	d, firmware := c.device, c.device.spec.Firmware
	answer := d.board.Receive(write)
	if answer == nil {
		return
	}
	c.inOrderLocked(firmware.RoundTrip, func() {
		d.board.Answered()
		if s, ok := c.subscriptions[spec]; ok {
			d.notify(s.listener, answer)
		}
	})
	if d.board.IsRestarting() {
		d.backAt = time.Now().Add(firmware.RoundTrip + resetDelay + firmware.Restart)
		c.laterLocked(firmware.RoundTrip+resetDelay, func() { d.disconnectLocked("the device restarted") })
	}
	if d.board.Memory.Upload == nil { // an upload is saved only when it or its link ends, since that takes time
		d.saveMemoryLocked()
	}
}

// inOrderLocked is laterLocked for actions that have the same delay, and must not overtake each other.
func (c *conn) inOrderLocked(delay time.Duration, action func()) {
	c.inOrder = append(c.inOrder, action)
	c.laterLocked(delay, func() {
		oldest := c.inOrder[0]
		c.inOrder = c.inOrder[1:]
		oldest()
	})
}

// keepsMemory reports whether the device has a board whose memory outlasts the process.
func (d *device) keepsMemory() bool {
	return d.board != nil && d.spec.Firmware.State != "" && d.folder != ""
}

// loadMemoryLocked reads what another process may have left in the board's file.
func (d *device) loadMemoryLocked() error {
	name := d.spec.Firmware.State
	root, err := os.OpenRoot(d.folder)
	var text []byte
	if err == nil {
		defer root.Close()
		text, err = root.ReadFile(name)
	}
	path := filepath.Join(d.folder, name)
	var memory board.Memory
	switch {
	case errors.Is(err, fs.ErrNotExist):
		memory = board.New(d.spec.Firmware).Memory
	case err != nil:
		return files.Error(path, err)
	case json.Unmarshal(text, &memory) != nil || !d.board.IsSound(memory):
		return ble.Errorf(ble.ConfigError, "%s does not hold the state of this simulated board", path).
			WithHint("Delete it to begin again, or give `state:` another name.")
	}
	d.board.Memory = memory
	d.savedMemory, _ = json.Marshal(memory) // it is plain data
	return nil
}

func (d *device) saveMemoryLocked() {
	if !d.keepsMemory() {
		return
	}
	text, _ := json.Marshal(d.board.Memory) // it is plain data
	if bytes.Equal(text, d.savedMemory) {
		return
	}
	if err := d.writeState(text); err != nil {
		slog.Warn("a simulated board will forget its firmware", "error", err)
	}
	d.savedMemory = text
}

func (d *device) writeState(text []byte) error {
	// The demo's folder is the data directory, which nothing else may have made yet.
	if err := files.MakePrivateDir(d.folder); err != nil {
		return err
	}
	root, err := os.OpenRoot(d.folder)
	if err != nil {
		return err
	}
	defer root.Close()
	return files.Confined(root, files.Names{Suffixes: []string{".json"}}).Write(d.spec.Firmware.State, text)
}
