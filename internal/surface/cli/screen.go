package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/asciijson"
)

// screen is standard output, for results, and standard error, for errors and progress.
type screen struct {
	// terminal says that standard output is one, and so is read by a person.
	terminal bool
	colour   map[*os.File]bool
	// interrupt ends the command when its output has nowhere to go.
	interrupt context.CancelCauseFunc

	mu       sync.Mutex
	progress progress
}

func newScreen(interrupt context.CancelCauseFunc) *screen {
	s := &screen{terminal: isTerminal(os.Stdout), colour: map[*os.File]bool{}, interrupt: interrupt}
	for _, f := range []*os.File{os.Stdout, os.Stderr} {
		s.colour[f] = takesEscapes(f) && os.Getenv("NO_COLOR") == ""
	}
	return s
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

func takesEscapes(f *os.File) bool {
	return isTerminal(f) && os.Getenv("TERM") != "dumb" && enableEscapes(f)
}

// span is text in one style. It is cleaned when it is printed, so no text from a
// device or a user can reach the terminal as anything else.
type span struct {
	style ansi.Style
	text  string
}

func styled(style ansi.Style) func(format string, args ...any) span {
	return func(format string, args ...any) span { return span{style, fmt.Sprintf(format, args...)} }
}

var (
	plain  = styled(nil)
	strong = styled(ansi.Style{}.Bold())
	faint  = styled(ansi.Style{}.Faint())
	good   = styled(ansi.Style{}.ForegroundColor(ansi.Green))
	warn   = styled(ansi.Style{}.ForegroundColor(ansi.Yellow))
	bad    = styled(ansi.Style{}.ForegroundColor(ansi.Red))
	name   = styled(ansi.Style{}.ForegroundColor(ansi.Cyan))
)

func (s *screen) write(to *os.File, text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.erase()
	_, err := to.WriteString(text)
	switch {
	case err == nil || to != os.Stdout:
	case errors.Is(err, syscall.EPIPE):
		s.interrupt(killedBy(syscall.SIGPIPE))
	default:
		s.interrupt(ble.Errorf(ble.ConfigError, "cannot print the result: %w", err).WithHint("Check where the output is going."))
	}
}

func (s *screen) line(to *os.File, spans ...span) {
	var line strings.Builder
	for _, each := range spans {
		text := ble.CleanText(each.text)
		if each.style != nil && s.colour[to] && strings.TrimSpace(text) != "" {
			text = each.style.Styled(text)
		}
		line.WriteString(text)
	}
	s.write(to, strings.TrimRight(line.String(), " ")+"\n")
}

func (s *screen) println(spans ...span) { s.line(os.Stdout, spans...) }

// remark is for what a script that reads the output should not have to skip.
func (s *screen) remark(spans ...span) { s.line(os.Stderr, spans...) }

func (s *screen) printError(failure *ble.Error) {
	s.remark(bad("error: "), plain("%s", failure.Message))
	s.remark(faint(" hint: "), plain("%s", failure.Hint))
}

// printTable aligns columns by their width on screen. A row's last cell may
// overhang, and so may a very long one, rather than push every other row off the screen.
func (s *screen) printTable(rows [][]span) {
	width := func(cell span) int { return ansi.StringWidth(ble.CleanText(cell.text)) }
	const widest = 56
	widths := map[int]int{}
	for _, row := range rows {
		for i := range len(row) - 1 {
			if w := width(row[i]); w <= widest {
				widths[i] = max(widths[i], w)
			}
		}
	}
	for _, row := range rows {
		var spans []span
		for i, cell := range row {
			spans = append(spans, cell)
			if i < len(row)-1 && widths[i]+width(cell) > 0 {
				spans = append(spans, plain("%*s", max(widths[i]-width(cell), 0)+2, ""))
			}
		}
		s.println(spans...)
	}
}

func heading(titles ...string) []span {
	row := make([]span, len(titles))
	for i, title := range titles {
		row[i] = faint("%s", title)
	}
	return row
}

// printJSON prints an object as one line, with a "type" key first if kind is given.
func (s *screen) printJSON(kind string, object any) {
	line, err := asciijson.Line(object)
	switch {
	case err != nil:
		s.interrupt(err)
	case kind == "":
		s.write(os.Stdout, string(line))
	default:
		s.write(os.Stdout, fmt.Sprintf(`{"type":%q,%s`, kind, line[len("{"):]))
	}
}
