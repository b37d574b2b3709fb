// Package sim is a radio whose devices are described in a YAML file.
package sim

import (
	"context"
	_ "embed"
	"path/filepath"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

//go:embed demo.yaml
var demoFile []byte

// Radio is a set of simulated devices. They keep their state for as long as the Radio exists.
type Radio struct {
	devices  []*device
	started  time.Time
	closeLog func() error
}

var _ ble.Pairer = (*Radio)(nil)

// Open loads a simulation file, and opens its write log.
func Open(path string) (*Radio, error) {
	var spec Spec
	if err := yamlfile.Load(files.Anywhere(), path, &spec); err != nil {
		return nil, err
	}
	if spec.Log == "" {
		return New(spec, nil).keepingMemoryIn(filepath.Dir(path)), nil
	}
	log, err := openLog(path, spec.Log)
	if err != nil {
		return nil, err
	}
	radio := New(spec, log.append).keepingMemoryIn(filepath.Dir(path))
	radio.closeLog = log.file.Close
	return radio, nil
}

// Demo returns the built-in devices. Their board keeps its firmware in dataDir, unless that is empty.
func Demo(dataDir string) (*Radio, error) {
	var spec Spec
	if err := yamlfile.Decode("the demo", demoFile, &spec); err != nil {
		return nil, err
	}
	return New(spec, nil).keepingMemoryIn(dataDir), nil
}

func (r *Radio) keepingMemoryIn(folder string) *Radio {
	for _, d := range r.devices {
		d.folder = folder
	}
	return r
}

// New simulates a decoded spec. If record is not nil, it is given every write that
// a device receives, and its error fails that write.
func New(spec Spec, record func(Write) error) *Radio {
	r := &Radio{started: time.Now()}
	for i := range spec.Devices {
		r.devices = append(r.devices, newDevice(&spec.Devices[i], record))
	}
	return r
}

// Name implements ble.Radio.
func (r *Radio) Name() string { return "sim" }

// Connect implements ble.Radio.
func (r *Radio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	d, err := r.reach(ctx, id)
	if err != nil {
		return nil, err
	}
	return d.connect()
}

// reach finds a device as connecting would: it waits for the device's latency, and fails if the device is unknown or
// takes no connection.
func (r *Radio) reach(ctx context.Context, id string) (*device, error) {
	d := r.find(id)
	switch {
	case d == nil:
		return nil, ble.Errorf(ble.DeviceUnavailable, "no simulated device has the id %s", ble.Quote(id))
	case d.spec.Connectable != nil && !*d.spec.Connectable:
		return nil, ble.Errorf(ble.DeviceUnavailable, "%s only advertises, and takes no connection", id).
			WithHint("Scan to see the readings in its advertisement.")
	case d.restartsFor() > 0:
		return nil, ble.Errorf(ble.DeviceUnavailable, "%s is restarting", id).Retry()
	}
	if reached := sleepUntil(ctx, time.Now().Add(d.spec.Latency)); !reached {
		return nil, ctx.Err()
	}
	return d, nil
}

func (r *Radio) find(id string) *device {
	for _, d := range r.devices {
		if ble.CanonicalID(d.currentID()) == ble.CanonicalID(id) {
			return d
		}
	}
	return nil
}

// Activity counts what has been done to a device, for tests to check.
type Activity struct {
	// Connections and Subscriptions are open now.
	Connections, Subscriptions int
	// These are totals. Overlaps counts the requests that were refused because another was under way.
	Connects, Reads, Subscribes, Overlaps int
}

// Activity reports on the device with the given current id, which must exist.
func (r *Radio) Activity(id string) Activity { return r.find(id).activity() }

// Close implements ble.Radio.
func (r *Radio) Close() error {
	if r.closeLog == nil {
		return nil
	}
	return r.closeLog()
}

// sleepUntil waits until the given time, and reports false if ctx has ended.
func sleepUntil(ctx context.Context, when time.Time) bool {
	if wait := time.Until(when); wait > 0 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}
