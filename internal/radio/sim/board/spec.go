// Package board simulates the part of a Zephyr device that takes updates: its MCUmgr server, its slots, and a
// bootloader that swaps them. It has no clock and no link, which package sim supplies.
package board

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Firmware is the key `firmware` of a simulated device. docs/simulator.md describes each of its keys.
type Firmware struct {
	Keys        yamlfile.Keys
	Version     mcuboot.Version   `yaml:"version,required" jsonschema:"The version that it runs at first, such as 1.0.0."`
	Images      int               `yaml:"images" jsonschema:"How many programs it has that are updated apart; 1 by default."`
	SlotSize    int               `yaml:"slot_size" jsonschema:"The bytes that a slot holds; 1048576 by default."`
	BufferSize  int               `yaml:"buffer_size" jsonschema:"The bytes of the longest request; 2475 by default."`
	BufferCount int               `yaml:"buffer_count" jsonschema:"How many buffers it has, of which one is for answers; 4 by default."`
	JoinsWrites *bool             `yaml:"joins_writes" jsonschema:"False if each request must come in one write."`
	Minimal     bool              `yaml:"minimal" jsonschema:"It neither reports its buffers and slots, nor checks an upload."`
	RoundTrip   time.Duration     `yaml:"round_trip" jsonschema:"The time from a request to its answer, such as 30ms."`
	Restart     time.Duration     `yaml:"restart" jsonschema:"How long it cannot be reached after a reset."`
	Rejects     []mcuboot.Version `yaml:"rejects" jsonschema:"Versions that its bootloader erases, as if they had a wrong signature."`
	State       string            `yaml:"state" jsonschema:"A .json file, beside this one or below it, that keeps its slots from one process to the next."`
}

// Validate implements yamlfile.Validator. It also fills in the defaults, of which the buffers' are nRF Connect SDK's.
func (f *Firmware) Validate() error {
	for _, number := range []struct {
		key                string
		value              *int
		usual, least, most int
	}{
		{"images", &f.Images, 1, 1, 4},
		{"slot_size", &f.SlotSize, 1 << 20, 1024, mcuboot.MaxFileSize},
		{"buffer_size", &f.BufferSize, 2475, 64, 4096},
		{"buffer_count", &f.BufferCount, 4, 2, 64},
	} {
		if !f.Keys.Has(number.key) {
			*number.value = number.usual
		}
		if *number.value < number.least || *number.value > number.most {
			return f.Keys.Line(number.key).Errorf("%s is %d", number.key, *number.value).
				WithHint("Give %d to %d.", number.least, number.most)
		}
	}
	return nil
}

func (f *Firmware) joinsWrites() bool { return f.JoinsWrites == nil || *f.JoinsWrites }
