package screen

import (
	"fmt"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Table is rows of cells. Rows may differ in length.
type Table [][]Span

// NewTable returns a table whose first row is the given column titles.
func NewTable(titles ...string) Table {
	row := make([]Span, len(titles))
	for i, title := range titles {
		row[i] = Faint("%s", title)
	}
	return Table{row}
}

// Add appends a row.
func (t *Table) Add(cells ...Span) { *t = append(*t, cells) }

// PrintTable prints a table with its columns aligned.
func (s *Screen) PrintTable(rows Table) {
	for _, line := range rows.aligned() {
		s.Println(line...)
	}
}

// CanRedraw reports whether standard output can show a live table.
func (s *Screen) CanRedraw() bool { return takesEscapes(os.Stdout) }

// ShowLiveTable draws a table in place of the last one. It is erased before anything else is printed. What does not fit
// on the screen is cut off, since a line that has wrapped or scrolled away cannot be erased.
func (s *Screen) ShowLiveTable(rows Table) {
	s.StopProgress()
	lines := rows.aligned()
	width, height, _ := term.GetSize(int(os.Stdout.Fd()))
	if height > 2 && len(lines) >= height {
		lines = append(lines[:height-2], []Span{Faint("and %d more", len(lines)-height+2)})
	}
	var text strings.Builder
	for _, spans := range lines {
		line := s.lineOf(os.Stdout, spans)
		if width > 0 {
			line = ansi.Truncate(line, width-1, "…")
		}
		text.WriteString(line + ansi.EraseLineRight + "\n")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Drawing over the old table, in one write, keeps it from flickering.
	fmt.Print(s.toLiveTable(), text.String(), ansi.EraseScreenBelow)
	s.liveLines = len(lines)
}

// toLiveTable returns what moves the cursor to the start of the live table.
func (s *Screen) toLiveTable() string {
	if s.liveLines == 0 {
		return ""
	}
	return "\r" + ansi.CursorUp(s.liveLines)
}

func (s *Screen) eraseLiveTable() {
	if s.liveLines > 0 {
		fmt.Print(s.toLiveTable(), ansi.EraseScreenBelow)
		s.liveLines = 0
	}
}

// aligned pads the cells by their width on screen. Neither a row's last cell nor a very long cell widens its column,
// since that would push every other row off the screen.
func (t Table) aligned() (lines [][]Span) {
	width := func(cell Span) int { return ansi.StringWidth(ble.CleanText(cell.text)) }
	const widest = 56
	widths := map[int]int{}
	for _, row := range t {
		for i := range len(row) - 1 {
			if w := width(row[i]); w <= widest {
				widths[i] = max(widths[i], w)
			}
		}
	}
	for _, row := range t {
		var spans []Span
		for i, cell := range row {
			spans = append(spans, cell)
			if i < len(row)-1 && widths[i]+width(cell) > 0 {
				spans = append(spans, Plain("%*s", max(widths[i]-width(cell), 0)+2, ""))
			}
		}
		lines = append(lines, spans)
	}
	return lines
}
