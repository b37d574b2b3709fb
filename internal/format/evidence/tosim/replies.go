package tosim

import (
	"fmt"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Behaviour is what a simulation needs that a capture does not hold.
type Behaviour struct {
	// Source is the word for what was recorded, such as "log". Heading is the comment at the top of the file.
	Source  string
	Heading []string
	// Unlisted has the properties of the characteristics that were used, but are not in the table.
	Unlisted map[evidence.Key]ble.Properties
	// Replies are by the characteristic that is written.
	Replies map[evidence.Key][]Reply
}

// Reply is what a device does about one write.
type Reply struct {
	When program.Frame
	// Times is how many writes it answers, or 0 for all.
	Times int
	// Error is the ATT error code with which the write is refused, or 0.
	Error   byte
	Answers []Answer
	// Disconnect says that the link was then lost.
	Disconnect bool
}

// Answer is values that a reply sends on one characteristic.
type Answer struct {
	To evidence.Key
	// Repeated says that the device has several characteristics with that UUID.
	Repeated bool
	After    time.Duration
	Values   []program.Frame
}

func (s *simulation) replies(written evidence.Key) {
	if len(s.Replies[written]) == 0 {
		s.line(12, "# replies:")
		s.line(12, `#   - {when: {hex: "COMMAND"}, hex: "REPLY", characteristic: "UUID THAT NOTIFIES"}`)
		return
	}
	s.line(12, "replies:")
	for _, reply := range s.Replies[written] {
		s.line(14, "- when: {%s}", framesField(reply.When))
		if reply.Times > 0 {
			s.line(16, "times: %d", reply.Times)
		}
		if reply.Error != 0 {
			s.line(16, "error: 0x%02x%s", reply.Error, comment(ble.ATTError(reply.Error).Message))
		}
		if reply.Disconnect {
			s.line(16, "disconnect: true  # the link was lost just after this write")
		}
		if len(reply.Answers) == 0 {
			continue
		}
		for _, field := range reply.Answers[0].fields(written) {
			s.line(16, "%s", field)
		}
		if len(reply.Answers) > 1 {
			s.line(16, "also:")
		}
		for _, answer := range reply.Answers[1:] {
			s.line(18, "- {%s}", strings.Join(answer.fields(written), ", "))
		}
	}
}

func (a Answer) fields(written evidence.Key) (fields []string) {
	if a.To != written {
		fields = append(fields, fmt.Sprintf("characteristic: %q", a.To.UUID.Compact()))
	}
	if a.To != written && a.Repeated {
		fields = append(fields, fmt.Sprintf("instance: %d", a.To.Instance+1))
	}
	if a.After > 0 {
		fields = append(fields, fmt.Sprintf("after: %v", a.After))
	}
	return append(fields, framesField(a.Values...))
}

// framesField is valueField for one or more frames, which may have a counter and a checksum.
func framesField(frames ...program.Frame) string {
	switch first := frames[0]; {
	case len(frames) > 1:
		values := lists.Map(frames, func(f program.Frame) string { return quoted(f.Spell()) })
		return "hex: [" + strings.Join(values, ", ") + "]"
	case first.CounterAt != nil:
		return "hex: " + quoted(first.Spell())
	default:
		return valueField(first.Value)
	}
}
