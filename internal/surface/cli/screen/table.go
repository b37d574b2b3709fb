package screen

import (
	"github.com/charmbracelet/x/ansi"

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

// PrintTable aligns the columns by their width on screen. Neither a row's last cell nor a very long cell widens its
// column, since that would push every other row off the screen.
func (s *Screen) PrintTable(rows Table) {
	width := func(cell Span) int { return ansi.StringWidth(ble.CleanText(cell.text)) }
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
		var spans []Span
		for i, cell := range row {
			spans = append(spans, cell)
			if i < len(row)-1 && widths[i]+width(cell) > 0 {
				spans = append(spans, Plain("%*s", max(widths[i]-width(cell), 0)+2, ""))
			}
		}
		s.Println(spans...)
	}
}
