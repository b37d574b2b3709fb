package profile

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/script"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// usesKeptValues reports whether any frame after the start-up depends on a value that the start-up keeps.
func (b *behaviour) usesKeptValues() bool {
	kept := b.Startup.Kept()
	if len(kept) == 0 {
		return false
	}
	used := frame.Variables((&behaviour{Outputs: b.Outputs, Commands: b.Commands, Stop: b.Stop}).frames()...)
	for _, o := range b.Outputs {
		if o.Value != nil {
			used = append(used, o.Value.Uses()...)
		}
	}
	return slices.ContainsFunc(used, func(name string) bool { return slices.Contains(kept, name) })
}

// NeedsStartUp reports whether StartUp must be called before the device is sent anything. Until then, Compile checks a
// request against the limits, but its plan may have no frames.
func (d *Device) NeedsStartUp() bool { return !d.isStarted && len(d.variant.Startup) > 0 }

// StartUpFrames lists the frames that the start-up has written. Before StartUp, it lists those that need no kept value.
func (d *Device) StartUpFrames() []program.Frame { return slices.Clone(d.startup) }

// StartUp takes the profile's start-up steps, and returns the device as it is afterwards on that link.
func (d *Device) StartUp(ctx context.Context, port script.Port) (*Device, error) {
	conversation, err := d.variant.Startup.Run(ctx, port, d.forScript())
	if err != nil {
		return nil, err
	}
	started := *d
	started.isStarted, started.lacksValues = true, false
	started.values, started.startup = conversation.Values, conversation.Written
	if err := started.renderStop(); err != nil {
		conversation.Close(ctx)
		return nil, err
	}
	return &started, nil
}

// MakeReady does whatever d still needs of Query and StartUp. It returns nil if d is, or if its model is left out.
func (s *Set) MakeReady(ctx context.Context, d *Device, port script.Port) (_ *Device, err error) {
	if d != nil && d.MustBeAsked {
		d, err = s.Query(ctx, d, port)
	}
	if d != nil && d.NeedsStartUp() {
		return d.StartUp(ctx, port)
	}
	return d, err
}

func (d *Device) forScript() script.Device {
	return script.Device{
		Advertisement: d.Advertisement(), Endpoints: d.endpoints, Gap: d.Profile.spec.Gap, Values: d.values,
	}
}

// Advertisement returns what the device was identified from.
func (d *Device) Advertisement() ble.Advertisement { return d.match.seen.Advertisement }

// AsksOwnerTo returns what the owner may have to do during the start-up, such as "press its power button", or "".
func (d *Device) AsksOwnerTo() string { return d.variant.Startup.Asks() }

// HasHandshake reports whether the start-up does more than write. A device with one may ignore a stop on a new link,
// until StartUp has been run there.
func (d *Device) HasHandshake() bool { return !d.variant.Startup.OnlyWrites() }

// ColdStop returns the frames that stop a device on a link that has had no start-up. If the start-up's frames are the
// same on every link, the stop is sent first and again after them, for a device that listens only once it is started.
func (d *Device) ColdStop(stop []program.Frame) []program.Frame {
	kept := d.variant.Startup.Kept()
	isKept := func(name string) bool { return slices.Contains(kept, name) }
	if len(d.startup) == 0 || len(stop) == 0 || slices.ContainsFunc(frame.Variables(d.variant.Startup.Writes()...), isKept) {
		return stop
	}
	return slices.Concat(stop, d.startup, stop)
}
