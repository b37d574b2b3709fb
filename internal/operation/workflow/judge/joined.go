package judge

import (
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// joined is notifications put end to end, as far as limit bytes.
type joined struct {
	limit int
	bytes []byte
	// length counts every byte that has come, kept or not. The last replyLength of them came after the step's write, if
	// it has one.
	length, replyLength int
}

func (j *joined) add(value []byte) {
	j.length += len(value)
	if j.isWhole() {
		j.bytes = append(j.bytes, value...)
	}
}

func (j *joined) isWhole() bool { return j.length <= j.limit }

// from returns the bytes from a position on, as one value.
func (j *joined) from(position int) *Value {
	raw := j.bytes[position:]
	return &Value{Bytes: ble.NewBytes(raw), raw: raw}
}

// whyIncomplete says what is missing from the bytes, or is empty if nothing is.
func (j *joined) whyIncomplete(dropped int) string {
	switch {
	case dropped > 0:
		return fmt.Sprintf("a stream that cannot be checked, since %s dropped unseen", wereCounted(dropped))
	case !j.isWhole():
		return fmt.Sprintf("%d bytes, which is more than the %d KiB that can be joined", j.length, j.limit>>10)
	default:
		return ""
	}
}

func wereCounted(notifications int) string {
	return Plural(notifications, "notification") + english.PluralWord(notifications, " was", " were")
}

// firstMismatch applies the checks under `expect: {joined: ...}`, which may be nil. What must be absent is looked for in
// everything. What must be present is looked for only in the reply, so that an earlier message cannot stand in for it.
func (j *joined) firstMismatch(checks *spec.ByteChecks, dropped int) *Mismatch {
	if checks == nil {
		return nil
	}
	if why := j.whyIncomplete(dropped); why != "" {
		first := onBytes(checks)[0]
		return &Mismatch{"joined." + first.key, first.expected, why}
	}
	present, absent := requiring(checks), forbidding(checks)
	missed := cmp.Or(absent.firstMismatch(j.from(0)), present.firstMismatch(j.from(j.length-j.replyLength)))
	return missed.under("joined")
}
