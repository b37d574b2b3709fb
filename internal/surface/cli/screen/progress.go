package screen

import (
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

const (
	// progressDelay is the wait before the progress line first appears. It keeps quick commands from flickering.
	progressDelay = 300 * time.Millisecond
	progressFrame = 100 * time.Millisecond
)

// progress is a line on standard error that says what the command is doing. It is drawn only on a terminal, and is
// erased before anything else is printed. The screen's mutex guards it.
type progress struct {
	// timer is nil while nothing is in progress.
	timer        *time.Timer
	step         string
	since        time.Time
	showsElapsed bool
	drawn        bool
}

// ShowProgress shows the step that the command has reached, with the time spent on it.
func (s *Screen) ShowProgress(step string) { s.setProgress(step, true) }

// ShowCountdown is like ShowProgress, but leaves out the time spent, since its text gives the time that is left.
func (s *Screen) ShowCountdown(format string, args ...any) {
	s.setProgress(fmt.Sprintf(format, args...), false)
}

// ShowsProgress reports whether there is a terminal on which to show progress.
func (s *Screen) ShowsProgress() bool { return takesEscapes(os.Stderr) }

func (s *Screen) setProgress(step string, showsElapsed bool) {
	if !s.ShowsProgress() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.step = step
	s.progress.since = time.Now()
	s.progress.showsElapsed = showsElapsed
	if s.progress.timer == nil {
		s.progress.timer = time.AfterFunc(progressDelay, s.drawProgress)
	}
}

func (s *Screen) drawProgress() {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.progress
	if p.timer == nil {
		return
	}
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	elapsed := time.Since(p.since)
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

// StopProgress removes the progress line.
func (s *Screen) StopProgress() {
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
