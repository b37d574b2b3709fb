package evidence

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/valyala/fastjson"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	kindManifest      = "manifest"
	kindAdvertisement = "advertisement"
	kindProfile       = "profile"
	kindRead          = "read"
	kindNotification  = "notification"
	kindError         = "error"
	kindSummary       = "summary"
)

var kinds = []string{kindNotification, kindManifest, kindAdvertisement, kindProfile, kindRead, kindError, kindSummary}

// rules checks one file's events, in order.
type rules struct {
	report Report
	// scratch spares each bytes object two allocations.
	scratch [2][]byte
}

func newRules() *rules { return &rules{report: Report{EventCounts: map[string]int{}}} }

func (r *rules) check(root *fastjson.Value) (event, error) {
	e, err := r.checkEnvelope(root)
	if err != nil {
		return e, err
	}
	r.count(e.kind)
	if problem := r.kindProblem(e); problem != "" {
		return e, broken(e.kind, "%s", problem)
	}
	return e, r.checkBytesWithin(root)
}

func (r *rules) count(kind string) {
	r.report.EventCount++
	r.report.EventCounts[kind]++
}

func (r *rules) finish() error {
	switch {
	case r.report.EventCount == 0:
		return broken("order", "the file is empty")
	case r.report.Status == "":
		return broken("order", "the file ends without a summary: it is cut short").WithHint(hintCutShort)
	}
	return nil
}

func (r *rules) checkEnvelope(root *fastjson.Value) (e event, err error) {
	first := r.report.EventCount == 0
	if version := root.Get("schema_version"); version == nil {
		return e, broken("schema_version", "there is no schema_version, so this is not an event of a capture")
	} else if string(version.GetStringBytes()) != SchemaVersion {
		return e, broken("schema_version", "schema_version is %s, and only the string %q can be read", ble.Quote(version.String()), SchemaVersion)
	}
	id := root.GetStringBytes("capture_id")
	if first && uuid.Validate(string(id)) == nil {
		r.report.CaptureID = string(id)
	}
	if len(id) == 0 || string(id) != r.report.CaptureID {
		return e, broken("capture_id", "capture_id must be a UUID, and the same on every line")
	}
	if sequence, ok := integer(root.Get("sequence")); !ok || sequence != r.report.EventCount+1 {
		return e, broken("sequence", "sequence must be %d here: an event is missing, repeated or out of place", r.report.EventCount+1)
	}
	stamp := root.GetStringBytes("timestamp")
	if e.at.UnmarshalText(stamp) != nil || !bytes.HasSuffix(stamp, []byte("Z")) {
		return e, broken("timestamp", "timestamp must be in UTC, as in %s", ble.Timestamp(time.Unix(0, 0)))
	}
	kind := root.GetStringBytes("kind")
	i := slices.IndexFunc(kinds, func(known string) bool { return known == string(kind) })
	if i < 0 {
		return e, broken("kind", "kind is %s, and must be one of %s", ble.Quote(string(kind)), strings.Join(kinds, ", "))
	}
	e.kind, e.root, e.data = kinds[i], root, root.Get("data")
	switch {
	case first != (e.kind == kindManifest):
		return e, broken("order", "the first event, and no other, must be the manifest")
	case r.report.Status != "":
		return e, broken("order", "an event follows the summary")
	}
	return e, nil
}

// kindProblem says what an event lacks for its kind, or nothing.
func (r *rules) kindProblem(e event) string {
	switch e.kind {
	case kindManifest:
		return firstUnmet(
			need{hasKeys(e.root.Get("source"), "blea_version", "platform", "python", "bleak_version", "backend"),
				"source must have blea_version, platform, python, bleak_version and backend"},
			need{is(e.data.Get("parameters"), fastjson.TypeObject), "data.parameters must be an object"},
			need{is(e.data.Get("read_only"), fastjson.TypeTrue), "data.read_only must be true"})
	case kindAdvertisement:
		device := e.root.Get("device")
		return firstUnmet(
			need{hasKeys(device, "name", "local_name", "rssi", "tx_power"), "device must have name, local_name, rssi and tx_power"},
			need{hasText(device, "identifier"), "device.identifier must be text"},
			need{isTextList(device.Get("service_uuids")), "device.service_uuids must be a list of text"},
			need{is(device.Get("manufacturer_data"), fastjson.TypeObject) && is(device.Get("service_data"), fastjson.TypeObject),
				"device.manufacturer_data and device.service_data must be objects"})
	case kindProfile:
		return firstUnmet(need{is(e.data.Get("services"), fastjson.TypeArray), "data.services must be a list"})
	case kindRead:
		return firstUnmet(
			need{hasText(e.data, "characteristic"), "data.characteristic must be text"},
			need{isOutcome(e.data), "data must have ok true and a value, or ok false and an error with reason, message and exit_code"})
	case kindNotification:
		return firstUnmet(
			need{hasText(e.data, "characteristic"), "data.characteristic must be text"},
			need{is(e.data.Get("value"), fastjson.TypeObject), "data.value must be an object"})
	case kindError:
		return firstUnmet(
			need{hasText(e.data, "operation"), "data.operation must be text"},
			need{isError(e.data.Get("error")), "data.error must have reason, message and exit_code"})
	default:
		return r.summaryProblem(e.data)
	}
}

func (r *rules) summaryProblem(data *fastjson.Value) string {
	r.report.Status = string(data.GetStringBytes("status"))
	count, _ := integer(data.Get("event_count"))
	counts := map[string]int{}
	data.GetObject("event_counts").Visit(func(kind []byte, value *fastjson.Value) { counts[string(kind)], _ = integer(value) })
	return firstUnmet(
		need{slices.Contains([]string{Complete, CompleteWithFailures, Failed}, r.report.Status), "data.status must be complete, complete_with_failures or failed"},
		need{is(data.Get("complete"), fastjson.TypeTrue), "data.complete must be true"},
		need{count == r.report.EventCount, "data.event_count is not the number of events"},
		need{maps.Equal(counts, r.report.EventCounts), "data.event_counts is not the number of events of each kind"})
}

type need struct {
	met     bool
	problem string
}

func firstUnmet(needs ...need) string {
	for _, n := range needs {
		if !n.met {
			return n.problem
		}
	}
	return ""
}

// checkBytesWithin checks that every bytes object, at any depth, says one thing four ways.
func (r *rules) checkBytesWithin(v *fastjson.Value) (err error) {
	check := func(inner *fastjson.Value) {
		if err == nil {
			err = r.checkBytesWithin(inner)
		}
	}
	if v.Type() == fastjson.TypeArray {
		for _, item := range v.GetArray() {
			check(item)
		}
	} else if v.Type() == fastjson.TypeObject {
		if hasKeys(v, "hex", "length", "base64", "utf8") {
			return r.checkBytes(v)
		}
		v.GetObject().Visit(func(_ []byte, inner *fastjson.Value) { check(inner) })
	}
	return err
}

var strictBase64 = base64.StdEncoding.Strict()

func (r *rules) checkBytes(v *fastjson.Value) error {
	value, hexErr := hex.AppendDecode(r.scratch[0][:0], v.GetStringBytes("hex"))
	twin, base64Err := strictBase64.AppendDecode(r.scratch[1][:0], v.GetStringBytes("base64"))
	r.scratch = [2][]byte{value, twin}
	length, isInteger := integer(v.Get("length"))
	text := v.GetStringBytes("utf8")
	problem := firstUnmet(
		need{hexErr == nil && is(v.Get("hex"), fastjson.TypeString), "hex is not pairs of hex digits"},
		need{isInteger && length == len(value), "length is not the number of bytes in hex"},
		need{base64Err == nil && is(v.Get("base64"), fastjson.TypeString) && bytes.Equal(twin, value), "base64 is not the bytes in hex"},
		need{is(v.Get("utf8"), fastjson.TypeString) && (utf8.Valid(value) && bytes.Equal(text, value) || string(text) == ble.LossyText(value)),
			"utf8 is not the bytes in hex, with one U+FFFD for each invalid part"})
	if problem != "" {
		return broken("bytes", "%s", problem).WithHint("To change a value by hand, change all of length, hex, base64 and utf8, or use `gattkeeper to-sim`.")
	}
	return nil
}

// The functions below take nil for a key that is absent.

func is(v *fastjson.Value, t fastjson.Type) bool { return v != nil && v.Type() == t }

func hasText(v *fastjson.Value, key string) bool { return len(v.GetStringBytes(key)) > 0 }

func hasKeys(v *fastjson.Value, keys ...string) bool {
	return is(v, fastjson.TypeObject) && !slices.ContainsFunc(keys, func(key string) bool { return v.Get(key) == nil })
}

func integer(v *fastjson.Value) (int, bool) {
	if v == nil {
		return 0, false
	}
	n, err := v.Int()
	return n, err == nil
}

func isTextList(v *fastjson.Value) bool {
	return is(v, fastjson.TypeArray) && !slices.ContainsFunc(v.GetArray(), func(item *fastjson.Value) bool { return !is(item, fastjson.TypeString) })
}

func isError(v *fastjson.Value) bool {
	_, hasCode := integer(v.Get("exit_code"))
	return hasCode && hasText(v, "reason") && hasText(v, "message")
}

func isOutcome(v *fastjson.Value) bool {
	return is(v.Get("ok"), fastjson.TypeTrue) && is(v.Get("value"), fastjson.TypeObject) ||
		is(v.Get("ok"), fastjson.TypeFalse) && isError(v.Get("error"))
}
