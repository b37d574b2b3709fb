package evidence

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/asciijson"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

// object is a JSON object. It is written with its keys sorted, as BLEA writes them.
type object = map[string]any

// Writer streams one capture to a temporary file, which Finish moves into place. Call its methods in the order of the
// format, from Manifest to Finish. It keeps its first error, which Finish returns.
type Writer struct {
	// Redactor, if it is set before Manifest, is applied to every event.
	Redactor *Redactor
	// Now gives the time of each event that is not passed one. It is the clock, unless a log is being converted.
	Now func() time.Time

	path  string
	draft *files.Draft
	out   *bufio.Writer
	id    string
	err   error

	// size is the number of bytes written.
	size   int
	events int
	// counts has the number of events of each kind.
	counts map[string]int
	// failures are kept for the summary, which lists them.
	failures []object
	// changes are kept for the summary too. Their times count from firstAdvertised, and changeBytes is their size.
	changes         []object
	changeBytes     int
	firstAdvertised time.Time
	// times is what Times was given, for the summary.
	times object
}

// Create starts a capture. It fails at once if the file could not be saved at path, so that no time is spent on the
// device. The caller must call Discard when it is done.
func Create(folder files.Folder, path string) (*Writer, error) {
	if !strings.HasSuffix(strings.ToLower(path), Suffix) {
		return nil, ble.Errorf(ble.ConfigError, "the name %s does not end in %s", ble.Quote(path), Suffix).
			WithHint("Use a name such as before%s.", Suffix)
	}
	draft, err := folder.Draft(path)
	if err != nil {
		return nil, err
	}
	return &Writer{
		Now:      time.Now,
		path:     path,
		draft:    draft,
		out:      bufio.NewWriterSize(draft, bufferSize),
		id:       uuid.NewString(),
		counts:   map[string]int{},
		failures: []object{},
	}, nil
}

// Discard removes what was written, unless Finish has saved it.
func (w *Writer) Discard() { w.draft.Discard() }

// Full reports that no more notifications should be added: there is only room for the
// summary, or nothing can be written at all.
func (w *Writer) Full() bool { return w.size > MaxFileBytes-4*MaxLineBytes || w.err != nil }

// envelope is one line of a capture. Its fields are in the order of their keys, as BLEA writes them.
type envelope struct {
	CaptureID     string `json:"capture_id"`
	Data          any    `json:"data,omitempty"`
	Device        any    `json:"device,omitempty"`
	Kind          string `json:"kind"`
	SchemaVersion string `json:"schema_version"`
	Sequence      int    `json:"sequence"`
	Source        any    `json:"source,omitempty"`
	Timestamp     string `json:"timestamp"`
}

// write fills in the fields that every event has, and writes the line.
func (w *Writer) write(at time.Time, e envelope) {
	if w.err != nil {
		return
	}
	w.events++
	w.counts[e.Kind]++
	e.CaptureID = w.id
	e.SchemaVersion = SchemaVersion
	e.Sequence = w.events
	e.Timestamp = ble.Timestamp(at)
	line, err := asciijson.Line(e)
	if err == nil {
		_, err = w.out.Write(line)
	}
	w.size += len(line)
	w.err = files.Error(w.path, err)
}

// add redacts data, and writes it as an event that happens now.
func (w *Writer) add(kind string, data any) {
	w.write(w.Now(), envelope{Kind: kind, Data: w.Redactor.tree(data)})
}

// Manifest begins the file.
func (w *Writer) Manifest(started time.Time, backend string, parameters any) {
	data := w.Redactor.tree(object{"parameters": parameters, "read_only": true})
	source := object{
		"blea_version":       nil,
		"bleak_version":      nil,
		"python":             nil,
		"gattkeeper_version": version.Number,
		"platform":           runtime.GOOS + "/" + runtime.GOARCH,
		"backend":            backend,
	}
	w.write(started, envelope{Kind: kindManifest, Data: data, Source: source})
}

// Advertisement records the device. It does not redact: the caller must first pass adv through
// Redactor.Advertisement.
func (w *Writer) Advertisement(adv ble.Advertisement) {
	w.firstAdvertised = w.Now()
	w.write(w.firstAdvertised, envelope{Kind: kindAdvertisement, Device: deviceObject(adv)})
}

func deviceObject(adv ble.Advertisement) object {
	services := []string{}
	for _, service := range adv.ServiceUUIDs {
		services = append(services, service.String())
	}
	slices.Sort(services)
	manufacturerData := object{}
	for company, data := range adv.ManufacturerData {
		manufacturerData[fmt.Sprintf("0x%04x", company)] = ble.NewBytes(data)
	}
	serviceData := object{}
	for service, data := range adv.ServiceData {
		serviceData[service.String()] = ble.NewBytes(data)
	}
	return object{
		"identifier":        adv.ID,
		"name":              orNull(adv.ShownName()),
		"local_name":        orNull(adv.Name),
		"rssi":              adv.RSSI,
		"tx_power":          adv.TxPower,
		"service_uuids":     services,
		"manufacturer_data": manufacturerData,
		"service_data":      serviceData,
	}
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Profile records the table. It makes up handles if the radio has none.
func (w *Writer) Profile(p Profile) { w.add(kindProfile, profileData(p)) }

// Reads records reads, which must be sorted by UUID.
func (w *Writer) Reads(reads []Read) {
	for len(reads) > 0 {
		same := 1
		for same < len(reads) && reads[same].UUID == reads[0].UUID {
			same++
		}
		w.readsOfOneUUID(reads[:same])
		reads = reads[same:]
	}
}

// readsOfOneUUID writes one event. BLEA's replay takes one read event for each UUID, so all the reads but the first
// go under a key that it ignores.
func (w *Writer) readsOfOneUUID(reads []Read) {
	outcomes := make([]object, len(reads))
	for i, r := range reads {
		if r.Err == nil {
			outcomes[i] = r.AddTo(object{"ok": true, "value": ble.NewBytes(r.Value)})
			continue
		}
		outcomes[i] = r.AddTo(object{"ok": false, "error": storedError(r.Err)})
		w.failures = append(w.failures, r.AddTo(object{"operation": "read", "ok": false, "error": storedError(r.Err)}))
	}
	if len(outcomes) > 1 {
		outcomes[0]["other_instances"] = outcomes[1:]
	}
	w.add(kindRead, outcomes[0])
}

// storedError returns err without its list of the other devices that were in range. A capture is of one device only.
func storedError(err *ble.Error) *ble.Error {
	stored := ble.AsError(err)
	delete(stored.Details, "observed")
	if ble.EndedHere(err) {
		return NotALoss(stored)
	}
	return stored
}

// Failure records an error event.
func (w *Writer) Failure(f Failure) {
	data := object{"operation": f.Operation, "error": storedError(f.Err)}
	if f.Key != nil {
		data = f.Key.AddTo(data)
	}
	w.failures = append(w.failures, data)
	w.write(cmp.Or(f.At, w.Now()), envelope{Kind: kindError, Data: w.Redactor.tree(data)})
}

// Notification records one value. There may be millions, so it redacts the UUID and the value directly, and not
// through JSON as add does.
func (w *Writer) Notification(key Key, at time.Time, value []byte) {
	data := struct {
		Characteristic ble.UUID  `json:"characteristic"`
		Instance       int       `json:"instance,omitempty"`
		Value          ble.Bytes `json:"value"`
	}{Characteristic: w.Redactor.uuid(key.UUID), Value: ble.NewBytes(w.Redactor.bytes(value))}
	if key.Instance > 0 {
		data.Instance = key.Instance + 1
	}
	w.write(at, envelope{Kind: kindNotification, Data: data})
}

// Finish adds the summary, with the extra keys given. It then checks the whole file, and saves it only if it is valid.
// A failed capture is not saved over an existing file.
func (w *Writer) Finish(failed bool, extra map[string]any) (report Report, saved bool, err error) {
	const maxListedFailures = 1000
	status := Complete
	if failed {
		status = Failed
	} else if len(w.failures) > 0 {
		status = CompleteWithFailures
	}
	counts := maps.Clone(w.counts)
	counts[kindSummary] = 1
	summary := object{
		"status":        status,
		"complete":      true,
		"event_count":   w.events + 1,
		"event_counts":  counts,
		"failure_count": len(w.failures),
		"failures":      w.failures[:min(len(w.failures), maxListedFailures)],
	}
	maps.Copy(summary, extra)
	data := w.Redactor.tree(summary)
	maps.Copy(data.(object), w.times)
	if len(w.changes) > 0 {
		data.(object)[changesKey] = w.changes // they are redacted already
	}
	w.write(w.Now(), envelope{Kind: kindSummary, Data: data})
	flushErr := files.Error(w.path, w.out.Flush())
	if err := cmp.Or(w.err, flushErr); err != nil {
		return Report{}, false, err
	}
	if report, err = validateDraft(w.path, w.draft.File); err != nil {
		return report, false, err
	}
	if failed && w.draft.TargetExists() {
		return report, false, nil
	}
	return report, true, w.draft.Publish()
}
