package screen

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"
)

// Span is text in one style. The text is cleaned when it is printed, so a device or a user cannot send control
// characters to the terminal.
type Span struct {
	style ansi.Style
	text  string
}

// Style makes a Span from a format and its arguments, as fmt.Sprintf does.
type Style func(format string, args ...any) Span

func styled(style ansi.Style) Style {
	return func(format string, args ...any) Span { return Span{style, fmt.Sprintf(format, args...)} }
}

// The styles. Name is for something that the user may want to copy, such as an identifier or a link.
var (
	Plain  = styled(nil)
	Strong = styled(ansi.Style{}.Bold())
	Faint  = styled(ansi.Style{}.Faint())
	Good   = styled(ansi.Style{}.ForegroundColor(ansi.Green))
	Warn   = styled(ansi.Style{}.ForegroundColor(ansi.Yellow))
	Bad    = styled(ansi.Style{}.ForegroundColor(ansi.Red))
	Name   = styled(ansi.Style{}.ForegroundColor(ansi.Cyan))
)
