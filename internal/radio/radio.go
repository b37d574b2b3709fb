// Package radio opens the radio that a --radio setting names. The radios themselves are in the packages below it.
package radio

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/radio/bluez"
	"github.com/gattkeeper/gattkeeper/internal/radio/replay"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// Options are what only some radios need.
type Options struct {
	// ReplaySpeed is how fast a replay plays.
	ReplaySpeed float64
	// DataDir is where the demo's board keeps its firmware. It may be empty.
	DataDir string
}

// Open returns the radio that setting names.
//
// Open fails on a bad setting or file. A missing adapter is an error only when the radio is used, so that a
// long-running mode can start without one and pick it up later.
func Open(ctx context.Context, setting string, options Options) (ble.Radio, error) {
	kind, argument, _ := strings.Cut(strings.TrimSpace(setting), ":")
	kind = strings.ToLower(kind)
	bare := argument == ""
	switch {
	case kind == "bluez":
		return bluez.New(bluez.Options{Adapter: argument}), nil
	case kind == "auto" && bare:
		return systemRadio(), nil
	case kind == "none" && bare:
		return absent("the radio is set to none"), nil
	case kind == "demo" && bare:
		return sim.Demo(options.DataDir)
	case kind == "sim" && !bare:
		return sim.Open(argument)
	case kind == "replay" && !bare:
		if err := replay.CheckSpeed(options.ReplaySpeed); err != nil {
			return nil, err
		}
		capture, err := evidence.Load(ctx, files.Anywhere(), argument)
		if err != nil {
			return nil, err
		}
		return replay.New(capture, "", options.ReplaySpeed), nil
	}
	return nil, ble.Errorf(ble.ConfigError, "%s is not a radio", ble.Quote(setting)).
		WithHint("Set --radio to auto, bluez:ADAPTER, demo, sim:FILE, replay:FILE or none.")
}

// Absolute returns a setting that opens the same radio from any working directory.
func Absolute(setting string) string {
	if kind, file, _ := strings.Cut(strings.TrimSpace(setting), ":"); strings.EqualFold(kind, "sim") {
		if path, err := filepath.Abs(file); err == nil {
			return "sim:" + path
		}
	}
	return setting
}

// absent is a ble.Radio that fails every request. Its text says why there is no real radio.
type absent string

func (absent) Name() string { return "none" }
func (absent) Close() error { return nil }

func (a absent) Scan(context.Context, func(ble.Advertisement)) error { return a.err() }

func (a absent) Connect(context.Context, string) (ble.Conn, error) { return nil, a.err() }

func (a absent) err() error {
	return ble.Errorf(ble.DeviceUnavailable, "%s", string(a)).With("problem", "no_radio").
		WithHint("Choose another radio, such as --radio demo.")
}
