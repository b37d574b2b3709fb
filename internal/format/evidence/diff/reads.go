package diff

import (
	"bytes"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

func (c *Comparison) compareReads() {
	before, after := c.before.ReadsByKey(), c.after.ReadsByKey()
	for _, pair := range pairKeys(c, before, after) {
		at := Place{Reads, "/reads", pair.subject}.below(pair.id)
		switch {
		case pair.before == nil:
			c.record(at, nil, c.after.wholeRead(after[*pair.after]))
		case pair.after == nil:
			c.record(at, c.before.wholeRead(before[*pair.before]), nil)
		default:
			c.compareOutcomes(at, before[*pair.before], after[*pair.after])
		}
	}
}

// compareOutcomes compares the reads of a characteristic that was read in both captures.
func (c *Comparison) compareOutcomes(at Place, before, after evidence.Read) {
	c.Summary.Unchanged++ // the characteristic
	wasField, was := c.before.outcome(before)
	nowField, now := c.after.outcome(after)
	ignored := c.ignoringValues(&before.Key, &after.Key)
	switch {
	case wasField != nowField:
		c.record(at.below(wasField), was, nil)
		c.record(at.below(nowField), nil, now)
	case before.Err == nil && ignored != nil && !bytes.Equal(before.Value, after.Value):
		c.notice(at.below("value").Path)
		ignored.ChangeCount++
	case before.Err == nil:
		c.field(at.below("value"), bytes.Equal(before.Value, after.Value), was, now)
	default:
		c.compareErrors(at.below("error"), before.Err, after.Err)
	}
	c.field(at.below("ok"), wasField == nowField, &Value{JSON: before.Err == nil}, &Value{JSON: after.Err == nil})
}

// outcome returns a read's value or error, and the name of that field in BLEA's tree.
func (s *side) outcome(r evidence.Read) (field string, value *Value) {
	if r.Err == nil {
		return "value", s.value(r.Key, r.Value)
	}
	return "error", described(object{"reason": r.Err.Reason, "exit_code": r.Err.ExitCode}, "%s", failureWords(r.Err))
}

// wholeRead is the value of a read that only one capture has.
func (s *side) wholeRead(r evidence.Read) *Value {
	field, value := s.outcome(r)
	value.JSON = object{"characteristic": r.UUID, "ok": r.Err == nil, field: value.JSON}
	return value
}

// compareErrors compares the reason and the exit code. It ignores the message, which depends on the program that made
// the capture.
func (c *Comparison) compareErrors(at Place, before, after *ble.Error) {
	sameReason := before.Reason == after.Reason
	reason := func(err *ble.Error) *Value { return described(err.Reason, "%s", failureWords(err)) }
	c.field(at.below("reason"), sameReason, reason(before), reason(after))
	code := func(err *ble.Error) *Value {
		if !sameReason {
			return &Value{JSON: err.ExitCode} // people need only the change of reason
		}
		return described(err.ExitCode, "exit code %d", err.ExitCode)
	}
	c.field(at.below("exit_code"), before.ExitCode == after.ExitCode, code(before), code(after))
}

func failureWords(err *ble.Error) string {
	return "failed with " + string(err.Reason) + ": " + err.Message
}
