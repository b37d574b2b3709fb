package evidence

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-faster/jx"
	"github.com/google/uuid"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// The kinds of event.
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

const hintCutShort = "Copy the file again, or make a new capture."

// violation is the error for a broken rule. docs/evidence.md lists the rules under these names.
func violation(rule, format string, args ...any) *ble.Error {
	return ble.Errorf(ble.ConfigError, format, args...).With("rule", rule).
		WithHint("Check that this is a capture, with one event a line, and that it has not been edited or reformatted.")
}

// checker checks one file's events against the rules of the format. It must be given them in order.
type checker struct {
	// report describes the events so far. Its Status is empty until the summary.
	report Report
	bytes  bytesChecker
}

func newChecker() *checker {
	return &checker{report: Report{EventCounts: map[string]int{}}, bytes: newBytesChecker()}
}

// check checks the next line, and returns its event.
func (c *checker) check(root *jsonValue) (event, error) {
	e, err := c.checkEnvelope(root)
	if err != nil {
		return event{}, err
	}
	c.report.EventCount++
	c.report.EventCounts[e.kind]++
	if e.kind == kindSummary {
		c.report.Status = string(e.data.get("status").text())
	}
	if problem := c.kindProblem(e); problem != "" {
		return event{}, violation(e.kind, "%s", problem)
	}
	return e, c.bytes.checkAllWithin(root)
}

// checkEnd checks that the file may end after the events so far.
func (c *checker) checkEnd() error {
	switch {
	case c.report.EventCount == 0:
		return violation("order", "the file is empty")
	case c.report.Status == "":
		return violation("order", "the file ends without a summary: it is cut short").WithHint(hintCutShort)
	}
	return nil
}

// checkEnvelope checks the keys that every event has, and the event's position in the file.
func (c *checker) checkEnvelope(root *jsonValue) (event, error) {
	e := event{root: root, data: root.get("data")}
	first := c.report.EventCount == 0

	version := root.get("schema_version")
	if version == nil {
		return e, violation("schema_version", "there is no schema_version, so this is not an event of a capture")
	}
	if string(version.text()) != SchemaVersion {
		return e, violation("schema_version", "schema_version is %s, and only the string %q can be read",
			ble.Quote(string(version.json())), SchemaVersion)
	}

	id := root.get("capture_id").text()
	if first && uuid.Validate(string(id)) == nil {
		c.report.CaptureID = string(id)
	}
	if len(id) == 0 || string(id) != c.report.CaptureID {
		return e, violation("capture_id", "capture_id must be a UUID, and the same on every line")
	}

	expected := c.report.EventCount + 1
	if sequence, _ := root.get("sequence").integer(); sequence != expected {
		return e, violation("sequence",
			"sequence must be %d here: an event is missing, repeated or out of place", expected)
	}

	timestamp := root.get("timestamp").text()
	err := e.at.UnmarshalText(timestamp)
	if err != nil || !bytes.HasSuffix(timestamp, []byte("Z")) {
		return e, violation("timestamp", "timestamp must be in UTC, as in %s", ble.Timestamp(time.Unix(0, 0)))
	}

	kind := root.get("kind").text()
	i := slices.IndexFunc(kinds, func(known string) bool { return known == string(kind) })
	if i < 0 {
		return e, violation("kind", "kind is %s, and must be one of %s",
			ble.Quote(string(kind)), strings.Join(kinds, ", "))
	}
	e.kind = kinds[i]

	switch {
	case first != (e.kind == kindManifest):
		return e, violation("order", "the first event, and no other, must be the manifest")
	case c.report.Status != "":
		return e, violation("order", "an event follows the summary")
	}
	return e, nil
}

// kindProblem says what an event lacks for its kind. It and the functions below return "" if nothing is wrong.
func (c *checker) kindProblem(e event) string {
	switch e.kind {
	case kindManifest:
		return manifestProblem(e.root.get("source"), e.data)
	case kindAdvertisement:
		return advertisementProblem(e.root.get("device"))
	case kindProfile:
		return profileProblem(e.data)
	case kindRead:
		return readProblem(e.data)
	case kindNotification:
		return notificationProblem(e.data)
	case kindError:
		return errorProblem(e.data)
	default:
		return summaryProblem(e.data, c.report)
	}
}

func manifestProblem(source, data *jsonValue) string {
	switch {
	case !source.has("blea_version", "platform", "python", "bleak_version", "backend"):
		return "source must have blea_version, platform, python, bleak_version and backend"
	case !data.get("parameters").is(jx.Object):
		return "data.parameters must be an object"
	case !data.get("read_only").isTrue():
		return "data.read_only must be true"
	}
	return ""
}

func advertisementProblem(device *jsonValue) string {
	switch {
	case !device.has("name", "local_name", "rssi", "tx_power"):
		return "device must have name, local_name, rssi and tx_power"
	case !device.hasText("identifier"):
		return "device.identifier must be text"
	case !isTextList(device.get("service_uuids")):
		return "device.service_uuids must be a list of text"
	case !device.get("manufacturer_data").is(jx.Object) || !device.get("service_data").is(jx.Object):
		return "device.manufacturer_data and device.service_data must be objects"
	}
	return ""
}

func profileProblem(data *jsonValue) string {
	if !data.get("services").is(jx.Array) {
		return "data.services must be a list"
	}
	return ""
}

func readProblem(data *jsonValue) string {
	succeeded := data.get("ok").isTrue() && data.get("value").is(jx.Object)
	failed := data.get("ok").isFalse() && isError(data.get("error"))
	switch {
	case !data.hasText("characteristic"):
		return "data.characteristic must be text"
	case !succeeded && !failed:
		return "data must have ok true and a value, or ok false and an error with reason, message and exit_code"
	}
	return ""
}

func notificationProblem(data *jsonValue) string {
	switch {
	case !data.hasText("characteristic"):
		return "data.characteristic must be text"
	case !data.get("value").is(jx.Object):
		return "data.value must be an object"
	}
	return ""
}

func errorProblem(data *jsonValue) string {
	switch {
	case !data.hasText("operation"):
		return "data.operation must be text"
	case !isError(data.get("error")):
		return "data.error must have reason, message and exit_code"
	}
	return ""
}

// summaryProblem compares the summary with report, which counts the events that were really there.
func summaryProblem(data *jsonValue, report Report) string {
	count, _ := data.get("event_count").integer()
	counts := map[string]int{}
	for field := range data.get("event_counts").fields() {
		counts[string(field.key)], _ = field.integer()
	}
	switch {
	case !slices.Contains([]string{Complete, CompleteWithFailures, Failed}, report.Status):
		return "data.status must be complete, complete_with_failures or failed"
	case !data.get("complete").isTrue():
		return "data.complete must be true"
	case count != report.EventCount:
		return "data.event_count is not the number of events"
	case !maps.Equal(counts, report.EventCounts):
		return "data.event_counts is not the number of events of each kind"
	}
	return ""
}

func isTextList(v *jsonValue) bool {
	for item := range v.items() {
		if !item.is(jx.String) {
			return false
		}
	}
	return v.is(jx.Array)
}

func isError(v *jsonValue) bool {
	_, hasCode := v.get("exit_code").integer()
	return hasCode && v.hasText("reason") && v.hasText("message")
}
