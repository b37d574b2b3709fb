package drive

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/script"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// usesKeptValues reports whether any frame after the start-up depends on a value that the start-up keeps.
func (b *Behaviour) usesKeptValues() bool {
	kept := b.Startup.Kept()
	if len(kept) == 0 {
		return false
	}
	used := frame.Variables((&Behaviour{Outputs: b.Outputs, Commands: b.Commands, Stop: b.Stop}).Frames()...)
	for _, o := range b.Outputs {
		if o.Value != nil {
			used = append(used, o.Value.Uses()...)
		}
	}
	return slices.ContainsFunc(used, func(name string) bool { return slices.Contains(kept, name) })
}

// needingKeptValues returns those of the frames that use a value which the start-up keeps.
func (b *Behaviour) needingKeptValues(frames []*frame.Template) []*frame.Template {
	kept := b.Startup.Kept()
	return slices.DeleteFunc(slices.Clone(frames), func(f *frame.Template) bool {
		return !slices.ContainsFunc(frame.Variables(f), func(name string) bool { return slices.Contains(kept, name) })
	})
}

// NeedsStartUp reports whether StartUp must be called before the device is sent anything. Until then, Compile checks a
// request against the limits, but its plan may have no frames.
func (d *Driver) NeedsStartUp() bool { return !d.isStarted && len(d.behaviour.Startup) > 0 }

// RepeatsStartUp reports whether the device forgets its start-up while nothing runs.
func (d *Driver) RepeatsStartUp() bool { return d.protocol.RepeatsStartUp }

// StartUpFrames lists the frames that the start-up has written. Before StartUp, it lists those that need no kept value.
func (d *Driver) StartUpFrames() []program.Frame { return slices.Clone(d.startup) }

// StartUp takes the profile's start-up steps, and returns the Driver for that link from then on.
func (d *Driver) StartUp(ctx context.Context, port script.Port) (*Driver, error) {
	conversation, err := d.behaviour.Startup.Run(ctx, port, d.ForScript())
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

// ForScript returns what a script, such as a query, knows of the device.
func (d *Driver) ForScript() script.Device {
	return script.Device{
		Advertisement: d.Advertisement(), Endpoints: d.endpoints, Gap: d.protocol.Gap, Values: d.values,
	}
}

// Advertisement returns what the device was identified from.
func (d *Driver) Advertisement() ble.Advertisement { return d.advertisement }

// AsksOwnerTo returns what the owner may have to do during the start-up, such as "press its power button", or "".
func (d *Driver) AsksOwnerTo() string { return d.behaviour.Startup.Asks() }

// HasHandshake reports whether the start-up does more than write. A device with one may ignore a stop on a new link,
// until StartUp has been run there.
func (d *Driver) HasHandshake() bool { return !d.behaviour.Startup.OnlyWrites() }

// ColdStop returns the frames that stop a device on a link that has had no start-up. If the start-up's frames are the
// same on every link, the stop is sent first and again after them, for a device that listens only once it is started.
func (d *Driver) ColdStop(stop []program.Frame) []program.Frame {
	// The first stop waits for no reply. Subscribing would delay it, and a device that ignores it does not answer it.
	first := lists.Map(stop, func(f program.Frame) program.Frame {
		f.Reply = nil
		return f
	})
	steps := d.behaviour.Startup
	if steps.Expects() || len(d.behaviour.needingKeptValues(steps.Writes())) > 0 {
		return first
	}
	hasReply := slices.ContainsFunc(stop, func(f program.Frame) bool { return f.Reply != nil })
	if len(d.startup) == 0 && !hasReply || len(stop) == 0 {
		return stop
	}
	return slices.Concat(first, d.startup, stop)
}
