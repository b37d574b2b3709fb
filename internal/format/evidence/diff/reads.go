package diff

import (
	"bytes"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

func (c *Comparison) compareReads() {
	byKey := func(s *side) map[evidence.Key]evidence.Read {
		reads := map[evidence.Key]evidence.Read{}
		for _, r := range s.Reads {
			reads[r.Key] = r
		}
		return reads
	}
	before, after := byKey(c.before), byKey(c.after)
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

func (c *Comparison) compareOutcomes(at Place, before, after evidence.Read) {
	c.Summary.Unchanged++ // the characteristic
	wasKey, was := c.before.outcome(before)
	nowKey, now := c.after.outcome(after)
	switch {
	case wasKey != nowKey:
		c.record(at.below(wasKey), was, nil)
		c.record(at.below(nowKey), nil, now)
	case before.Err == nil:
		c.field(at.below("value"), bytes.Equal(before.Value, after.Value), was, now)
	default:
		c.compareErrors(at.below("error"), before.Err, after.Err)
	}
	c.field(at.below("ok"), wasKey == nowKey, &Value{JSON: before.Err == nil}, &Value{JSON: after.Err == nil})
}

// outcome is what a read gave, and its key in BLEA's tree.
func (s *side) outcome(r evidence.Read) (string, *Value) {
	if r.Err == nil {
		return "value", s.value(r.Key, r.Value)
	}
	return "error", described(object{"reason": r.Err.Reason, "exit_code": r.Err.ExitCode}, "%s", failureWords(r.Err))
}

func (s *side) wholeRead(r evidence.Read) *Value {
	key, value := s.outcome(r)
	value.JSON = object{"characteristic": r.UUID, "ok": r.Err == nil, key: value.JSON}
	return value
}

// compareErrors leaves out the message, which is one library's wording.
func (c *Comparison) compareErrors(at Place, before, after *ble.Error) {
	sameReason := before.Reason == after.Reason
	c.field(at.below("reason"), sameReason, described(before.Reason, "%s", failureWords(before)), described(after.Reason, "%s", failureWords(after)))
	code := func(err *ble.Error) *Value {
		if !sameReason {
			return &Value{JSON: err.ExitCode}
		}
		return described(err.ExitCode, "exit code %d", err.ExitCode)
	}
	c.field(at.below("exit_code"), before.ExitCode == after.ExitCode, code(before), code(after))
}

func failureWords(err *ble.Error) string {
	return "failed with " + string(err.Reason) + ": " + err.Message
}
