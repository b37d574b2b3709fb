package watch

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/follow"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
)

// firstValuesWait is how long a call for all the present values waits for those that are only notified. Some, such as a
// scale's, come only when the device is used.
const firstValuesWait = 2500 * time.Millisecond

// watching is one call's pass over what a follower has gathered.
type watching struct {
	call    *hub.Call
	request Request
	// wait is 0 for a call that wants the present values.
	wait, timeout time.Duration

	// These are set once the device is being followed.
	device    *guarded.Device
	reader    *follow.Reader
	isResumed bool
	// subject is the one reading that the call is about, or "" if it is about all.
	subject string

	tally   tally
	dropped int
	// losses counts the links that were lost, and isDown says that no value has come since the last.
	losses   int
	lastLoss error
	isDown   bool
	// told is nil until the owner has been asked.
	told    *control.Told
	stopped []results.StopReport
	// known is what the next cursor says that the caller has been told of.
	known follow.Told

	ending    Ending
	endReason string
}

// run returns once the call has an ending.
func (w *watching) run(ctx context.Context) error {
	if live := w.request.Live; live != nil {
		heardAt := func(reading string) time.Time { return w.reader.State().Latest[reading].At }
		live.OnStart(w.device.ID(), w.reader.Found().Device.ShownName(), heardAt)
	}
	w.call.Announce("Watching")
	deadline := w.deadline()
	timeIsUp := time.NewTimer(time.Until(deadline))
	defer timeIsUp.Stop()
	news, err := w.checkNews(ctx)
	for refreshed := w.reader.Refreshed; err == nil; {
		var changed <-chan struct{}
		if changed, err = w.takeWaiting(); err != nil {
			return err
		}
		if refreshed == nil {
			w.endIfSettled()
		}
		if w.ending != "" {
			return nil
		}
		select {
		case <-changed:
		case <-refreshed:
			refreshed, err = nil, w.takeRefresh()
			if w.wait == 0 && w.subject == "" && !w.device.IsRecording() {
				timeIsUp.Reset(min(firstValuesWait, time.Until(deadline)))
			}
		case <-news:
			news, err = w.checkNews(ctx)
		case <-timeIsUp.C:
			return w.endByTime()
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	if w.call.Caller.Owner && ctx.Err() != nil {
		return w.endByTime() // Ctrl-C is the usual way to end a command, which still has a result
	}
	return err
}

// deadline counts from now, so that slow connecting does not use the time up. It still keeps the whole call within
// usualWait, unless the request asks for more.
func (w *watching) deadline() time.Time {
	length := cmp.Or(w.wait, w.timeout)
	return time.Now().Add(min(length, max(length, usualWait)-time.Since(w.call.Started())))
}

// takeRefresh deals with what is known once the device has been asked for its present values. It fails if the reading
// cannot be had, since a watch that cannot work must not look like one whose condition has not been met.
func (w *watching) takeRefresh() error {
	if _, err := w.takeWaiting(); err != nil {
		return err
	}
	state := w.reader.State()
	w.takeStandingValues(state)
	_, hasValue := state.Latest[w.subject]
	isPointless := w.request.IsSet() || w.wait == 0 && !hasValue
	for _, problem := range state.Problems {
		if problem.Blocks && problem.About == w.subject && isPointless && !w.isResumed && w.ending == "" {
			problem.Err.Message = w.subject + " cannot be had: " + problem.Err.Message
			return problem.Err
		}
	}
	return nil
}

// end gives the call its ending, unless it has one.
func (w *watching) end(ending Ending, reason string) {
	if w.ending == "" {
		w.ending, w.endReason = ending, reason
	}
}

// interrupt ends the call for something other than its condition or its time. A live watch only reports it.
func (w *watching) interrupt(ending Ending, reason string) {
	if live := w.request.Live; live != nil {
		live.OnEvent(reason)
		return
	}
	w.end(ending, reason)
}

func (w *watching) endByTime() error {
	_, err := w.takeWaiting()
	if down := w.reader.State().Down; down != nil {
		w.end(EndedByDisconnect, ble.AsError(down).Message)
	}
	w.end(EndedByDuration, "")
	return err
}

// endIfSettled ends a call that has nothing more to wait for. Call it only once the device has been asked for its
// present values. A link that is still down then ends a waiting call, unless an earlier call has already said so.
func (w *watching) endIfSettled() {
	if w.wait > 0 && !w.isDown || w.device.IsRecording() {
		return
	}
	switch state := w.reader.State(); {
	case state.Down != nil && (w.wait == 0 || w.request.Live == nil):
		w.end(EndedByDisconnect, ble.AsError(state.Down).Message)
	case w.wait == 0 && (w.isResumed || len(state.Silent) == 0) && w.reader.Waiting() == 0:
		w.end(EndedByDuration, "")
	}
}

// checkNews ends a waiting call if the owner has signalled, or an output has stopped. It returns when to check again.
func (w *watching) checkNews(ctx context.Context) (next <-chan struct{}, _ error) {
	if w.wait == 0 || w.device.IsRecording() {
		return nil, nil
	}
	next = w.call.News().Next()
	// A caller that will not call again, such as a command, is told only of what happens while it watches.
	remembers := w.call.Caller.KeepListening
	told, err := control.AskOwner(ctx, w.call, remembers)
	if err != nil {
		return nil, err
	}
	stopped, lastStop, err := w.call.News().StopsAfter(ctx, w.known.LastStop)
	if err != nil {
		return nil, err
	}
	before, eased := cmp.Or(w.told, &told), checksumOf(told.Eased)
	wasEasedMeanwhile := w.told == nil && w.isResumed && eased != 0 && eased != w.known.Eased
	w.told, w.stopped, w.known = &told, stopped, follow.Told{LastStop: lastStop, Eased: eased}
	for _, stop := range stopped {
		w.interrupt(EndedByOutputStopped, describeStop(stop))
	}
	// The owner's Stop is no signal here: if anything was running, that stop ends the call.
	if remembers && told.HasNewSignal() || told.IsSignalledAfter(*before) {
		w.interrupt(EndedBySignal, "the owner signalled "+told.Signals[0].Name)
	} else if wasEasedMeanwhile || told.IsEasedAfter(*before) {
		w.interrupt(EndedBySignal, "the owner eased a run off")
	}
	return next, nil
}

// checksumOf tells one set of eased runs from another. It is 0 only for none.
func checksumOf(eased []*control.Eased) (sum int64) {
	for _, run := range eased {
		sum += 1 + int64(crc32.ChecksumIEEE(fmt.Append(nil, run.Device, run.MaxPercent)))
	}
	return sum
}

// takeWaiting takes the events that have arrived, and returns when to look again. Once the condition holds, it goes on
// only for as long as that lasts. So if a reading has passed a limit twice, the first time ends this call, and the
// second ends the next.
func (w *watching) takeWaiting() (changed <-chan struct{}, _ error) {
	for left := w.reader.Waiting(); ; {
		batch, dropped := w.reader.Peek()
		w.dropped += dropped
		switch {
		case len(batch.Items) == 0:
			return batch.Changed, batch.Ended
		case left <= 0:
			return alreadyChanged, nil // a fast device must not keep the call from its other duties
		}
		for _, event := range batch.Items {
			if w.ending == EndedByCondition && !w.goesOnHolding(event) {
				return nil, nil
			}
			w.reader.Advance()
			w.take(event)
		}
		left -= len(batch.Items)
	}
}

// goesOnHolding is false for any event of a recording, whose result must not depend on how much of it has been played.
func (w *watching) goesOnHolding(event follow.Event) bool {
	subject := event.Fields.Named(w.subject)
	return !w.device.IsRecording() && event.Lost == nil && (subject == nil || w.request.Holds(*subject))
}

var alreadyChanged = func() <-chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func (w *watching) take(event follow.Event) {
	w.dropped += event.Dropped
	switch {
	case event.Over && w.isDown:
		w.end(EndedByDisconnect, ble.AsError(w.lastLoss).Message)
	case event.Over:
		w.end(EndedByDuration, "the capture has ended")
	case event.Lost != nil:
		w.takeLoss(event)
	case len(event.Fields) > 0 && w.isDown && w.reader.State().Down == nil:
		w.isDown = false
		if live := w.request.Live; live != nil {
			live.OnEvent("it is connected again")
		}
	}
	for _, field := range event.Fields {
		w.takeValue(event.At, field)
	}
}

// takeLoss ends the call if the link was lost while it waited. An earlier loss may be over by now.
func (w *watching) takeLoss(event follow.Event) {
	w.losses++
	w.lastLoss, w.isDown = event.Lost, true
	if w.wait > 0 && event.At.After(w.call.Started()) || w.device.IsRecording() {
		w.interrupt(EndedByDisconnect, ble.AsError(event.Lost).Message)
	}
}

func (w *watching) takeValue(at time.Time, field decode.Field) {
	if w.subject != "" && field.Name != w.subject {
		return
	}
	soFar := w.tally.add(at, field)
	if live := w.request.Live; live != nil {
		live.OnValue(at, soFar.reading())
	}
	if field.Name == w.subject && w.request.Holds(field) {
		w.meetCondition()
	}
}

// meetCondition overrules any other ending, since that value will not be looked at again. A signal or a stop that came
// too is in the result all the same.
func (w *watching) meetCondition() { w.ending, w.endReason = EndedByCondition, "" }

// takeStandingValues deals with the present value of each reading that has sent nothing new. A call with no cursor
// counts it as its first. For any call it may already be past a limit. Only a new value can equal something, unless
// there is no cursor, since one press of a button must not end two calls.
func (w *watching) takeStandingValues(state follow.State) {
	for _, reading := range state.Followed {
		latest := state.Latest[reading.Name]
		switch {
		case !latest.IsCurrent || w.tally[reading.Name] != nil || latest.Position >= w.reader.Start:
		case !w.isResumed:
			w.takeValue(latest.At, latest.Field)
		case reading.Name == w.subject && w.request.Equals == "" && w.request.Holds(latest.Field):
			w.meetCondition()
		}
	}
}
