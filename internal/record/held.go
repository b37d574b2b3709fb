package record

import "context"

// part is one stretch of a held recording.
type part struct {
	// path is where to keep it, or empty to discard it. saved is called once it is there.
	path  string
	saved func()
}

// Hold is Start for a recording that is made in parts, of which only those that KeepPart asks for are kept. Each part is
// a whole file, and until it ends it is a draft beside path.
func Hold(path string, warn func(message string)) *Recorder {
	r := newRecorder(path, warn)
	r.isHeld, r.part = true, &part{}
	go r.run(maxFileBytes)
	return r
}

// KeepPart has the current part saved at path when it ends, unless nothing has been reached. path must be in the
// folder of the recording. saved is then called, on another goroutine.
func (r *Recorder) KeepPart(path string, saved func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hasReached.Load() {
		r.part = &part{path, saved}
	}
}

// NextPart ends the current part, and begins another. Call it between connections. It waits if the disk is behind, since
// the end of a part must not be dropped.
func (r *Recorder) NextPart(ctx context.Context) {
	r.awaitRoom(ctx)
	r.mu.Lock()
	ended := r.part
	r.part = &part{}
	r.mu.Unlock()
	r.enqueue(limitOfRest, queued{endsPart: ended})
}

// endPart keeps or discards what has been written since the last part ended.
func (f *file) endPart(p *part) error {
	defer f.discard()
	if p.path == "" {
		return nil
	}
	if err := f.write(false); err != nil {
		return err
	}
	if f.earlier != nil {
		if err := f.earlier.PublishAs(previousPath(p.path)); err != nil {
			return err
		}
	}
	if err := f.draft.PublishAs(p.path); err != nil {
		return err
	}
	p.saved()
	return nil
}

func (f *file) discardEarlier() {
	if f.earlier != nil {
		f.earlier.Discard()
		f.earlier = nil
	}
}
