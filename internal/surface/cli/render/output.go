package render

import (
	"cmp"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// Applied prints the level, the direction and the mode at which each output was set.
func (p Printer) Applied(r *control.OutputResult) {
	for _, applied := range r.Applied {
		line := []screen.Span{strong("%s", applied.Output)}
		if lowest := applied.LowestLevel; lowest != nil {
			line = append(line,
				plain(" up to %.3g%% (steps %d to %d of %d)", applied.Percent, *lowest, applied.Level, applied.Steps))
		} else if applied.Steps > 0 {
			line = append(line, plain(" at %.3g%% (step %d of %d)", applied.Percent, applied.Level, applied.Steps))
		}
		if applied.Reversed {
			line = append(line, plain(" in reverse"))
		}
		if applied.Mode > 0 {
			line = append(line, plain(" in mode %d", applied.Mode))
		}
		if r.DurationSeconds != nil {
			line = append(line, plain(" for %v s", *r.DurationSeconds))
		}
		p.Println(line...)
	}
	if r.Flat {
		p.Println(warn("Its levels all round to one step, so it is steady."))
	}
	if r.Shortened != "" {
		p.Println(warn("It was shortened: %s.", r.Shortened))
	}
}

// Command says that a profile's command was sent.
func (p Printer) Command(r *control.CommandResult) {
	p.Println(good("Sent %s", r.Command), plain(" to %s", r.Device.Identifier))
	if reply := r.Reply; reply != nil {
		p.Println(plain("It answered: %s", cmp.Or(reply.Decoded.String(), fmt.Sprintf("%x", []byte(reply.Hex)))))
		if reply.Note != "" {
			p.Println(bad("%s", reply.Note))
		}
	}
}
