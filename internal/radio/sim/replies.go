package sim

import (
	"bytes"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// ReplySpec is what a device does about a write. The first that matches applies.
type ReplySpec struct {
	Line       yamlfile.Line
	When       *Request `yaml:"when" jsonschema:"What the write must equal."`
	WhenPrefix *Request `yaml:"when_prefix" jsonschema:"What the write must begin with."`
	Times      *int     `yaml:"times" jsonschema:"How many writes it answers. After those, the next reply that matches applies."`
	Error      attCode  `yaml:"error" jsonschema:"Refuse the write with this ATT error code, such as 0x80."`
	Answer
	Also           []Answer `yaml:"also" jsonschema:"More values, for other characteristics or with other delays."`
	Disconnect     bool     `yaml:"disconnect" jsonschema:"Then drop the link."`
	ChangeServices bool     `yaml:"change_services" jsonschema:"Then switch to changed_services, as a bootloader does."`
}

// Request is the write that a reply is for.
type Request struct {
	Hex  *frameHex `yaml:"hex" jsonschema:"The bytes as hex. The word counter matches any number, and a checksum such as crc8 must be right."`
	Text string    `yaml:"text" jsonschema:"The bytes as UTF-8 text."`
}

// Answer is values that a reply sends on one characteristic.
type Answer struct {
	After          time.Duration `yaml:"after" jsonschema:"A delay. With none, the reply comes before the write is acknowledged."`
	Characteristic *ble.UUID     `yaml:"characteristic" jsonschema:"Where the values go; by default the one written."`
	Instance       int           `yaml:"instance" jsonschema:"Which of the characteristics with that UUID, from 1."`
	Hex            []frameHex    `yaml:"hex" jsonschema:"The values to notify, each as hex. The word counter repeats the write's, and a checksum such as crc8 is worked out."`
	Text           []string      `yaml:"text" jsonschema:"The values to notify, each as UTF-8 text."`
}

// frameHex is hex that may have a counter and a checksum.
type frameHex program.Frame

func (h *frameHex) UnmarshalText(text []byte) error {
	plain, err := frame.Plain(string(text))
	*h = frameHex(plain)
	return err
}

// Validate implements yamlfile.Validator.
func (r *Request) Validate() error {
	return checkValues(r.Hex != nil && len(r.Hex.Value) > 0 && r.Text != "", r.frame().Value)
}

func (r *Request) frame() program.Frame {
	if r.Hex == nil || r.Text != "" {
		return program.Frame{Value: []byte(r.Text)}
	}
	return program.Frame(*r.Hex)
}

// Validate implements yamlfile.Validator.
func (a *Answer) Validate() error {
	if a.Instance < 0 || a.Instance > 0 && a.Characteristic == nil {
		return yamlfile.Invalid("instance needs a characteristic, and counts from 1").
			WithHint("Add `characteristic:`, or remove `instance:`.")
	}
	return checkValues(len(a.Hex) > 0 && len(a.Text) > 0, a.values(0)...)
}

// values returns what is sent in answer to a write whose counter was at count.
func (a *Answer) values(count uint32) [][]byte {
	var values [][]byte
	for _, value := range a.Hex {
		values = append(values, program.Frame(value).Bytes(count))
	}
	for _, text := range a.Text {
		values = append(values, []byte(text))
	}
	return values
}

func (a *Answer) hasCounter() bool {
	return slices.ContainsFunc(a.Hex, func(value frameHex) bool { return value.CounterAt != nil })
}

// Validate implements yamlfile.Validator.
func (r *ReplySpec) Validate() error {
	repeatsCounter := slices.ContainsFunc(r.answers(), func(a Answer) bool { return a.hasCounter() })
	switch {
	case r.When != nil && r.WhenPrefix != nil:
		return yamlfile.Invalid("the reply has both when and when_prefix").WithHint("Keep one of them.")
	case r.Times != nil && *r.Times < 1:
		return yamlfile.Invalid("times must be at least 1").WithHint("Leave it out to answer every write.")
	case repeatsCounter && r.request().CounterAt == nil:
		return yamlfile.Invalid("the reply repeats a counter, and its write has none").
			WithHint("Put the word counter in the hex of `when:` too.")
	}
	return r.Answer.Validate()
}

func (r *ReplySpec) answers() []Answer { return append([]Answer{r.Answer}, r.Also...) }

// request returns what a write must equal or begin with. It is empty if any write matches.
func (r *ReplySpec) request() program.Frame {
	switch {
	case r.When != nil:
		return r.When.frame()
	case r.WhenPrefix != nil:
		return r.WhenPrefix.frame()
	}
	return program.Frame{}
}

// matches reports whether the reply is for a write, and returns the write's counter if it has one.
func (r *ReplySpec) matches(write []byte) (count uint32, ok bool) {
	request := r.request()
	size := len(request.Value)
	if len(write) < size || r.When != nil && len(write) > size {
		return 0, false
	}
	if request.CounterAt != nil {
		count = request.Counter.Decode(write[*request.CounterAt:])
	}
	return count, bytes.Equal(write[:size], request.Bytes(count))
}

// takeReplyLocked returns the first reply to a write that is not used up, and the write's counter. If there is none,
// it returns a reply that does nothing.
func (d *device) takeReplyLocked(spec *CharacteristicSpec, write []byte) (reply *ReplySpec, count uint32) {
	for i := range spec.Replies {
		reply = &spec.Replies[i]
		if reply.Times != nil && d.replied[reply] >= *reply.Times {
			continue
		}
		if count, ok := reply.matches(write); ok {
			d.replied[reply]++
			return reply, count
		}
	}
	return &ReplySpec{}, 0
}

// replyLocked carries out a reply to a write on written.
func (c *conn) replyLocked(reply *ReplySpec, written *CharacteristicSpec, count uint32) {
	d := c.device
	c.laterLocked(reply.After, func() {
		d.answerLocked(&reply.Answer, written, count)
		if reply.Disconnect {
			d.disconnectLocked("the device disconnected")
		}
		if reply.ChangeServices {
			d.changeServicesLocked()
		}
	})
	for _, answer := range reply.Also {
		c.laterLocked(answer.After, func() { d.answerLocked(&answer, written, count) })
	}
}

// answerLocked sets and notifies an answer's values, on the written characteristic unless the answer names another.
func (d *device) answerLocked(answer *Answer, target *CharacteristicSpec, count uint32) {
	if answer.Characteristic != nil {
		target = d.characteristicLocked(*answer.Characteristic, answer.Instance)
	}
	for _, value := range answer.values(count) {
		d.written[target] = value
		for c := range d.conns {
			if s, ok := c.subscriptions[target]; ok {
				d.notify(s.listener, value)
			}
		}
	}
}

func (d *device) changeServicesLocked() {
	d.services = d.spec.ChangedServices
	for c := range d.conns {
		c.buildTableLocked()
		c.loseSubscriptionsLocked(ble.TableChanged())
	}
}

// characteristicLocked finds a characteristic in the current table. It is nil if a change of services has removed it.
// An instance of 0 stands for the first.
func (d *device) characteristicLocked(uuid ble.UUID, instance int) *CharacteristicSpec {
	seen := 0
	for _, s := range d.services {
		for i := range s.Characteristics {
			if s.Characteristics[i].UUID != uuid {
				continue
			}
			seen++
			if seen >= instance {
				return &s.Characteristics[i]
			}
		}
	}
	return nil
}
