package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	// progressDelay keeps quick commands from flickering.
	progressDelay = 300 * time.Millisecond
	progressFrame = 100 * time.Millisecond
)

// progress is one line on a terminal's standard error, which any output erases.
// The screen's mutex guards it.
type progress struct {
	// timer is nil while nothing is in progress.
	timer               *time.Timer
	step                string
	since               time.Time
	showsElapsed, drawn bool
}

func (s *screen) showProgress(step string) { s.setProgress(step, true) }

func (s *screen) showCountdown(format string, args ...any) {
	s.setProgress(fmt.Sprintf(format, args...), false)
}

func (s *screen) setProgress(step string, showsElapsed bool) {
	if !takesEscapes(os.Stderr) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.step, s.progress.since, s.progress.showsElapsed = step, time.Now(), showsElapsed
	if s.progress.timer == nil {
		s.progress.timer = time.AfterFunc(progressDelay, s.drawProgress)
	}
}

func (s *screen) drawProgress() {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.progress
	if p.timer == nil {
		return
	}
	frames, elapsed := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"), time.Since(p.since)
	line := fmt.Sprintf("%c %s", frames[int(elapsed/progressFrame)%len(frames)], p.step)
	if p.showsElapsed {
		line += fmt.Sprintf(" (%d s)", elapsed/time.Second)
	}
	if width, _, _ := term.GetSize(int(os.Stderr.Fd())); width > 0 {
		line = ansi.Truncate(line, width-1, "…") // a line that wraps cannot be erased
	}
	fmt.Fprint(os.Stderr, "\r", line, ansi.EraseLineRight)
	p.drawn = true
	p.timer.Reset(progressFrame)
}

func (s *screen) stopProgress() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.progress.timer != nil {
		s.progress.timer.Stop()
		s.progress.timer = nil
	}
	s.progress.erase()
}

func (p *progress) erase() {
	if p.drawn {
		fmt.Fprint(os.Stderr, "\r", ansi.EraseLineRight)
		p.drawn = false
	}
}
