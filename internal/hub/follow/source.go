package follow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

const (
	// maxSources bounds the characteristics that one follower reads or subscribes to.
	maxSources = 32
	// quickAnswer is a few connection intervals.
	quickAnswer = 250 * time.Millisecond
	// queryEvery is how often a device is asked for a reading that it sends only on request, such as its battery.
	queryEvery = 30 * time.Second
)

// source is one characteristic that is followed, on one link. It is its own ble.Listener.
type source struct {
	follower *follower
	char     *ble.Characteristic
	decode   results.Decoder
	// has lists the readings that it may hold. followed lists those that are wanted, under the names that callers see,
	// and names maps the one kind of name to the other.
	has, followed decode.Fields
	names         map[string]string
	// needsQuery says that the device must be asked for them. hasReply says that the answer needs no subscription.
	needsQuery, hasReply bool

	// Only the follower's goroutine uses these. isSlow says that the last request took longer than quickAnswer.
	subscription *link.Subscription
	isSlow       bool
	// queriedAt is when the device was last asked, and cannotQuery is why that failed.
	queriedAt   time.Time
	cannotQuery error
	// The follower's mutex guards the rest. isGone says that its link has ended.
	hasSent, isGone bool
	problem         error
}

// request is one way to get a source's values. A source is known by its first reading, which outlasts a link.
type request struct {
	reading   string
	subscribe bool
}

// listSources finds the characteristics that have a wanted reading. If two have a reading of the same name, the second
// is called temperature_2, as in BTHome. One that holds little else comes first, since it is sure to send the reading.
func (f *follower) listSources(ctx context.Context, table *ble.Table) (wanted []*source) {
	var all []*source
	for _, char := range measure.Characteristics(table) {
		if char.Readable() || char.Subscribable() {
			decoder := f.device.DecoderFor(ctx, char)
			s := &source{follower: f, char: char, decode: decoder, has: measure.In(char, decoder)}
			s.needsQuery, s.hasReply = f.device.NeedsQuery(char)
			all = append(all, s)
		}
	}
	bySize := slices.Clone(all)
	slices.SortStableFunc(bySize, func(a, b *source) int { return cmp.Compare(len(a.has), len(b.has)) })
	seen := map[string]int{}
	for _, s := range bySize {
		s.names = map[string]string{}
		for i := range s.has {
			field := &s.has[i]
			own := field.Name
			seen[measure.Fold(own)]++
			if place := seen[measure.Fold(own)]; place > 1 {
				field.Name = fmt.Sprintf("%s_%d", own, place)
			}
			if f.wants(field.Name, measure.IsIdentity(s.char)) {
				s.names[own] = field.Name
				s.followed = append(s.followed, *field)
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inCharacteristics = nil
	for _, s := range all {
		f.inCharacteristics = append(f.inCharacteristics, s.has...)
		if len(s.followed) > 0 && len(wanted) < maxSources {
			wanted = append(wanted, s)
		}
	}
	return wanted
}

// replaceSources keeps an old source that is among the new ones too, since it could not subscribe again if an output
// has begun meanwhile.
func (f *follower) replaceSources(ctx context.Context, sources []*source) {
	var gone []*source
	for _, old := range f.sources {
		isSame := func(s *source) bool {
			isAskedAlike := s.needsQuery == old.needsQuery && s.hasReply == old.hasReply
			return s.char.Ref == old.char.Ref && maps.Equal(s.names, old.names) && isAskedAlike
		}
		if i := slices.IndexFunc(sources, isSame); i >= 0 {
			sources[i] = old
		} else {
			gone = append(gone, old)
		}
	}
	f.mu.Lock()
	f.sources = sources
	f.mu.Unlock()
	for _, old := range gone {
		if old.subscription != nil {
			_ = old.subscription.Close(ctx) // at worst its values go unheard
		}
	}
}

// subscribeAndRead subscribes to a source if it can. It reads the source if that is the only way, if there is no value
// yet, or if the refresh is a full one.
//
// A request that has been sent cannot be withdrawn, so it may delay a stop. While an output runs, the link allows only
// the profile's readings. Even those are then asked for only while a call waits, and only if the device answers quickly.
func (f *follower) subscribeAndRead(ctx context.Context, s *source, isFull bool) {
	isPlayed := f.found.Recording != nil && s.char.Subscribable()
	subscribes := s.char.Subscribable() && s.subscription == nil && !isPlayed && !s.hasReply
	f.mu.Lock()
	reads := s.char.Readable() && !s.needsQuery && (s.subscription == nil || !s.hasSent || isFull)
	f.mu.Unlock()
	var cannotSubscribe, cannotRead error
	if (subscribes || reads) && (s.isSlow || f.readers.Load() == 0) && f.device.IsRunning() {
		subscribes, reads, cannotRead = false, false, link.Reserved()
	}
	if subscribes {
		cannotSubscribe = f.try(s, request{s.followed[0].Name, true}, func() (err error) {
			s.subscription, err = f.device.Subscribe(ctx, s.char, s)
			return err
		})
	}
	if reads {
		cannotRead = f.try(s, request{s.followed[0].Name, false}, func() error {
			value, err := f.device.Read(ctx, s.char)
			if err == nil {
				s.Notify(time.Now(), value)
			}
			return err
		})
	}
	works := s.subscription != nil || isPlayed || reads && cannotRead == nil
	if s.needsQuery && (s.hasReply || s.subscription != nil) {
		f.queryIfDue(ctx, s, isFull)
		works = s.cannotQuery == nil
	}
	problem := cmp.Or(cannotRead, cannotSubscribe, s.cannotQuery)
	f.mu.Lock()
	defer f.mu.Unlock()
	if !works && !errors.Is(problem, ble.ErrLinkEnded) {
		s.problem = problem
	} else if !errors.Is(s.problem, errUndecodable) {
		s.problem = nil
	}
}

// queryIfDue asks the device for a source's readings. It does so only while a call waits, since a query is a write.
func (f *follower) queryIfDue(ctx context.Context, s *source, isFull bool) {
	isDue := isFull || f.readers.Load() > 0 && time.Since(s.queriedAt) >= queryEvery
	if !isDue || s.isSlow && f.device.IsRunning() {
		return
	}
	s.queriedAt = time.Now()
	var replies [][]byte
	replies, s.cannotQuery = f.device.Query(ctx, s.char)
	s.isSlow = time.Since(s.queriedAt) > quickAnswer
	for _, reply := range replies {
		s.Notify(time.Now(), reply)
	}
}

// try makes a request, unless the device has refused it before. A source that has sent values may only be busy, so it
// is asked again unless it wants pairing.
func (f *follower) try(s *source, what request, ask func() error) error {
	if refusal := f.link.refused[what]; refusal != nil {
		return refusal
	}
	began := time.Now()
	err := ask()
	s.isSlow = time.Since(began) > quickAnswer
	if err == nil || errors.Is(err, ble.ErrTableChanged) {
		return err
	}
	f.mu.Lock()
	hasSent := s.hasSent
	f.mu.Unlock()
	reason := ble.AsError(err).Reason
	if reason == ble.PermissionDenied || reason == ble.ProtocolError && (what.subscribe || !hasSent) {
		f.link.refused[what] = err
	}
	return err
}

// Notify implements ble.Listener.
func (s *source) Notify(at time.Time, value []byte) {
	decoded := cmp.Or(s.decode(value), &decode.Value{})
	var fields decode.Fields
	for _, field := range decoded.Fields {
		if name, isFollowed := s.names[field.Name]; isFollowed {
			field.Name = name
			fields = append(fields, field)
		}
	}
	f := s.follower
	f.mu.Lock()
	defer f.mu.Unlock()
	s.hasSent, s.problem = true, nil
	if decoded.Error != "" {
		s.problem = undecodable(decoded.Error)
	}
	f.publishLocked(at, fields, s)
}

// Dropped implements ble.LossCounter.
func (s *source) Dropped(count int) { s.follower.addEvent(Event{Dropped: count}) }

// Lost implements ble.Listener. The next pass finds out whether the link or only the table has gone.
func (s *source) Lost(err error) {
	if errors.Is(err, ble.ErrTableChanged) {
		nudge.Send(s.follower.wake)
	}
}

// play begins to pass on a recording's notifications. It stays only a little ahead of the reader, so none is dropped.
func (f *follower) play(ctx context.Context) {
	const lead = 512
	sources := f.sources
	chars := lists.Map(sources, func(s *source) *ble.Characteristic { return s.char })
	player := f.device.Player()
	f.tasks.Go(func() {
		err := player.Play(ctx, chars, ble.Span{Until: math.MaxInt64}, func(p ble.Played) bool {
			sources[p.Characteristic].Notify(p.At, p.Value)
			for end, _ := f.events.State(); end > f.readTo.Load()+lead && ctx.Err() == nil; {
				select {
				case <-f.advanced:
				case <-ctx.Done():
				}
			}
			return ctx.Err() == nil
		})
		if errors.Is(err, ble.ErrLinkEnded) {
			f.addEvent(Event{Lost: err})
		}
		f.addEvent(Event{Over: true})
	})
}
