package follow

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
)

// A value counts as the device's present one for this long. Each is a little longer than it can take to be seen again:
// the first is for a value that came over the link, and the second for one that was advertised.
const (
	currentFor           = 2 * pollBetweenCalls
	advertisedCurrentFor = scanRound + scanRound/2
)

// Latest is the last value of a reading.
type Latest struct {
	decode.Field
	// At is zero if it is not known when the device gave it.
	At time.Time
	// Position is that of its event in the buffer.
	Position uint64
	// IsRecent says that it came lately, and over the present link if it came over one.
	IsRecent bool
	// IsCurrent says that it is recent, and is a state and not something that happened once.
	IsCurrent bool

	// from is nil for a value that was advertised.
	from *source
}

// knowledge is what a follower has learnt of its device. The follower's mutex guards it.
type knowledge struct {
	// inAdvertisements and inCharacteristics are the readings that the device has, whether or not they are followed.
	// possible are those that it may yet advertise.
	inAdvertisements, inCharacteristics, possible decode.Fields
	// sources are the characteristics that are followed.
	sources []*source
	// isListed says that the characteristics have been looked at, on some link.
	isListed bool
	latest   map[string]Latest

	// advertised holds the last value that was heard in each format.
	advertised map[string]*decode.Value
	// advertisesData says that an advertisement has had any data, and hasHeard that one has had some in a known format.
	advertisesData, hasHeard bool
	// wasConnected says that it had a link when it was last heard, so that it may have stopped advertising.
	wasConnected bool
	scanFailure  error

	// down is why there is no link while one is needed. noLink is why there is none to a device that can do without.
	down, noLink error
}

// Problem is why some readings are not arriving, or not whole.
type Problem struct {
	// About names the reading, or the first of several that come together.
	About string
	Err   *ble.Error
	// Blocks says that none can arrive while it lasts.
	Blocks bool
}

// State is what a follower knows at one moment.
type State struct {
	// Followed lists the readings that are followed, with made-up values. Latest has those of which a value has come.
	Followed decode.Fields
	Latest   map[string]Latest
	// Silent names the first reading of each source from which a value is still awaited.
	Silent   []string
	Problems []Problem
	// Down is why there is no link. It is nil if there is one, or if none is needed.
	Down error
	// NoLink is why only the advertised readings are followed, if a link was tried too.
	NoLink error
	// MayBeOld says that advertised readings are followed on a device that is connected.
	MayBeOld bool

	isListed bool
}

// publishLocked adds new values to the buffer.
func (f *follower) publishLocked(at time.Time, fields decode.Fields, from *source) {
	if len(fields) == 0 {
		return
	}
	position, _ := f.events.State()
	for _, field := range fields {
		f.latest[field.Name] = Latest{Field: field, At: at, Position: position, from: from}
	}
	f.events.Add(Event{At: at, Fields: fields})
}

// addEvent adds an event that has no values. It takes the mutex, so that publishLocked knows its own event's position.
func (f *follower) addEvent(e Event) {
	f.mu.Lock()
	defer f.mu.Unlock()
	e.At = time.Now()
	f.events.Add(e)
}

// followedAdvertisedLocked reports whether an advertised field is followed. A characteristic that has the same reading
// takes its place, since a device that is connected seldom advertises.
func (f *follower) followedAdvertisedLocked(name string) bool {
	hasIt := func(s *source) bool { return measure.Find(s.followed, name) != nil }
	return f.wants(name, measure.IsBookkeeping(name)) && !slices.ContainsFunc(f.sources, hasIt)
}

// readingsLocked lists every reading that the device has.
func (f *follower) readingsLocked() decode.Fields {
	all := slices.Clone(f.inAdvertisements)
	for _, field := range f.inCharacteristics {
		if measure.Find(all, field.Name) == nil {
			all = append(all, field)
		}
	}
	return all
}

func (f *follower) state() State {
	f.mu.Lock()
	defer f.mu.Unlock()
	s := State{Latest: maps.Clone(f.latest), Down: f.down, NoLink: f.noLink, isListed: f.isListed}
	for name, latest := range s.Latest {
		if latest.from == nil {
			latest.IsRecent = time.Since(latest.At) < advertisedCurrentFor
			latest.IsCurrent = latest.IsRecent && !f.isEventLocked(name)
		} else {
			latest.IsRecent = time.Since(latest.At) < currentFor && !latest.from.isGone
			latest.IsCurrent = latest.IsRecent
		}
		s.Latest[name] = latest
	}
	f.addAdvertisedLocked(&s)
	for _, source := range f.sources {
		s.Followed = append(s.Followed, source.followed...)
		first := source.followed[0].Name
		if source.problem != nil {
			s.Problems = append(
				s.Problems,
				Problem{first, ble.AsError(source.problem), !errors.Is(source.problem, errUndecodable)},
			)
		} else if !source.hasSent {
			s.Silent = append(s.Silent, first)
		}
	}
	return s
}

func (f *follower) addAdvertisedLocked(s *State) {
	for _, field := range f.inAdvertisements {
		if f.followedAdvertisedLocked(field.Name) {
			s.Followed = append(s.Followed, field)
			s.MayBeOld = f.wasConnected
		}
	}
	if len(s.Followed) > 0 && !f.hasHeard {
		s.Silent = append(s.Silent, s.Followed[0].Name)
	}
	if awaited := measure.Find(f.possible, f.reading); awaited != nil && len(s.Followed)+len(f.sources) == 0 {
		s.Followed = append(s.Followed, *awaited)
	}
	if f.reading != "" && len(f.sources) > 0 {
		return
	}
	const about = "its advertisement"
	for _, format := range slices.Sorted(maps.Keys(f.advertised)) {
		if fault := f.advertised[format].Error; fault != "" {
			s.Problems = append(s.Problems, Problem{about, undecodable(fault), false})
		}
	}
	if f.scanFailure != nil {
		s.Problems = append(s.Problems, Problem{about, ble.AsError(f.scanFailure), true})
	}
}

var errUndecodable = errors.New("the last value was not wholly decoded")

func undecodable(fault string) *ble.Error {
	return ble.Errorf(ble.ProtocolError, "%w: %s", errUndecodable, fault).
		WithHint("Read or scan the device to see the value's bytes.")
}
