package follow

import (
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/support/backlog"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// otherPacketsWait is how long to listen for a reading that a device's first advertisement lacked. Some devices spread
// their readings over several.
const otherPacketsWait = 2 * time.Second

// Reader is one call's place in a follower's buffer.
type Reader struct {
	// Refreshed is closed once the device has been asked for its present values, or reconnecting has been tried.
	Refreshed <-chan struct{}
	// Start is the position at which the reader began.
	Start uint64

	follower *follower
	position uint64
}

// newReader must be called under the registry's mutex.
func (f *follower) newReader(position uint64, isFull bool) *Reader {
	f.readers.Add(1)
	return &Reader{Refreshed: f.askForRefresh(isFull), Start: position, follower: f, position: position}
}

// awaitListing returns once it is known which readings the device has. It fails if the device cannot be reached, or does
// not have the reading.
func (r *Reader) awaitListing(ctx context.Context, reading string) error {
	f := r.follower
	refreshed, position, isLate := r.Refreshed, r.position, false
	var giveUp <-chan time.Time
	for {
		news := f.events.From(position)
		position = news.Start + uint64(len(news.Items))
		isListed, mayYetCome, err := f.checkHas(reading)
		wasAsked, mayStillChange := refreshed == nil, err != nil && mayYetCome && !isLate
		switch {
		case news.Ended != nil:
			return news.Ended
		case err == nil && isListed:
			return nil
		case wasAsked && !mayStillChange:
			return err
		case len(news.Items) > 0:
			continue
		}
		select {
		case <-news.Changed:
		case <-refreshed:
			refreshed, giveUp = nil, time.After(otherPacketsWait)
		case <-giveUp:
			isLate = true
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// checkHas returns an error if the device cannot be reached, or does not have the reading. An empty reading stands for
// any. isListed says that the device's table has been listed, and mayYetCome that a later advertisement may have it.
func (f *follower) checkHas(reading string) (isListed, mayYetCome bool, _ error) {
	state := f.state()
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(state.Followed) > 0 || reading == "" && state.Down == nil {
		return state.isListed && state.Down == nil, false, nil
	}
	mayYetCome = reading != "" && f.advertisesData && f.found.Recording == nil
	if state.Down != nil {
		return false, mayYetCome, state.Down
	}
	readings := slices.DeleteFunc(f.readingsLocked(), func(field decode.Field) bool {
		return measure.IsBookkeeping(field.Name)
	})
	if len(readings) == 0 && len(state.Problems) > 0 {
		why := state.Problems[0].Err.Message
		return false, mayYetCome, ble.Errorf(ble.ConfigError, "no reading can be had from %s: %s", f.deviceID, why).
			WithHint("If it needs a key, the owner must give that to Gattkeeper. A scan shows what it advertises.")
	}
	unknown := measure.Unknown(f.deviceID, reading, readings)
	if state.NoLink != nil {
		unknown.Message += " in its advertisement, and no link was made: " + ble.AsError(state.NoLink).Message
	}
	return false, mayYetCome, unknown
}

// Found says which device is followed.
func (r *Reader) Found() locate.Found { return r.follower.found }

// Reading is the one reading that is followed, folded, or "" if all are.
func (r *Reader) Reading() string { return r.follower.reading }

// State is what the follower knows now, which may be ahead of the reader's position.
func (r *Reader) State() State { return r.follower.state() }

// Peek returns some of the events that wait, and how many were dropped before them from a full buffer.
func (r *Reader) Peek() (waiting backlog.Batch[Event], dropped int) {
	waiting = r.follower.events.From(r.position)
	dropped = int(waiting.Start - r.position)
	r.position = waiting.Start
	return waiting, dropped
}

// Advance moves past the next event.
func (r *Reader) Advance() {
	r.position++
	if r.follower.found.Recording != nil {
		r.follower.readTo.Store(r.position)
		nudge.Send(r.follower.advanced)
	}
}

// Position is that of the next event.
func (r *Reader) Position() uint64 { return r.position }

// Waiting counts the events that the reader has not passed.
func (r *Reader) Waiting() int {
	end, _ := r.follower.events.State()
	return int(end - r.position)
}

// Cursor is what a later call passes in order to go on from here.
func (r *Reader) Cursor(told Told) Cursor { return Cursor{r.follower.id, r.position, told} }

// Leave ends the call's reading. The follower goes on for keep, or for as long as an earlier call asked.
func (r *Reader) Leave(keep time.Duration) {
	f := r.follower
	f.registry.mu.Lock()
	f.readers.Add(-1)
	if until := time.Now().Add(keep); until.After(f.expiresAt) {
		f.expiresAt = until
	}
	if f.isAlive() && !f.registry.life.Ended() {
		f.expiry.Reset(time.Until(f.expiresAt))
	}
	f.registry.mu.Unlock()
	f.registry.expire(f)
}
