package output

import "time"

// obey acts on the result of a check. If the owner has eased the program off, it has the program replaced, and returns
// only when it is over, so that none of its frames can follow. For any other reason it ends the program.
func (r *Run) obey(why Cause) {
	if why.Reason != EasedOff || r.Soften == nil {
		r.supervisor.end(r, why)
		return
	}
	// The work uses the disk, so it has its own goroutine: this one may be the link's, which a stop needs.
	if !r.softening.Swap(true) {
		r.supervisor.set.tasks.Go(func() { r.softened() })
	}
	<-r.playing.Done()
}

// soften has the program replaced. If that fails, or is slow, the device is stopped instead.
func (r *Run) soften() *Run {
	giveUp := time.AfterFunc(saveWait, func() { r.End(EasedOff) })
	defer giveUp.Stop()
	defer r.End(EasedOff) // it does nothing if the program has been replaced
	return r.Soften(r.playing)
}

// Softened returns the gentler program that has taken this one's place, or nil. Call it once the program is over.
func (r *Run) Softened() *Run {
	if r.Cause().Reason != Replaced || !r.softening.Load() {
		return nil
	}
	return r.softened()
}
