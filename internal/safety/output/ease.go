package output

import "time"

// obey acts on the result of a check. If the owner has eased the program off, it has the program replaced, and returns
// only when it is over, so that none of its frames can follow. For any other reason it ends the program.
func (r *Run) obey(why Cause) {
	if why.Reason != EasedOff || r.Ease == nil {
		r.supervisor.end(r, why)
		return
	}
	// The work uses the disk, so it has its own goroutine: this one may be the link's, which a stop needs.
	if !r.easing.Swap(true) {
		r.supervisor.set.tasks.Go(func() { r.easedRun() })
	}
	<-r.playing.Done()
}

// ease has the program replaced. If that fails, or is slow, the device is stopped instead.
func (r *Run) ease() *Run {
	giveUp := time.AfterFunc(saveWait, func() { r.End(EasedOff) })
	defer giveUp.Stop()
	defer r.End(EasedOff) // it does nothing if the program has been replaced
	return r.Ease(r.playing)
}

// EasedRun returns the gentler program that has taken this one's place, or nil. Call it once the program is over.
func (r *Run) EasedRun() *Run {
	if r.Cause().Reason != Replaced || !r.easing.Load() {
		return nil
	}
	return r.easedRun()
}
