package render

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
	"github.com/gattkeeper/gattkeeper/internal/support/spreadsheet"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/screen"
)

// WatchStyle is how values are shown as they arrive.
type WatchStyle int

// The styles. Quietly shows only events, such as a lost link.
const (
	Quietly WatchStyle = iota
	AsLiveTable
	AsLines
	AsCSV
	AsJSONLines
)

const redrawEvery = 200 * time.Millisecond

// WatchView shows several devices' values as they arrive. It is safe for concurrent use.
type WatchView struct {
	printer Printer
	style   WatchStyle

	mu sync.Mutex
	// devices holds what has come from each so far. Device is empty until one has been reached.
	devices []liveDevice
	// redraw is nil unless a live table is being shown.
	redraw *time.Timer
}

type liveDevice struct {
	watch.Result
	heardAt func(reading string) time.Time
}

// NewWatchView returns a view of some number of devices. The caller must Close it.
func (p Printer) NewWatchView(style WatchStyle, devices int) *WatchView {
	if style == AsCSV {
		p.printCSV("time", "device", "name", "reading", "value", "unit")
	}
	return &WatchView{printer: p, style: style, devices: make([]liveDevice, devices)}
}

// ShowStep shows a step as progress, unless values are being printed.
func (v *WatchView) ShowStep(step string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.style == Quietly || !slices.ContainsFunc(v.devices, func(d liveDevice) bool { return d.Device != "" }) {
		v.printer.ShowProgress(step)
	}
}

// Of returns the callbacks for one of the devices.
func (v *WatchView) Of(index int) *watch.Live {
	device := &v.devices[index]
	return &watch.Live{
		OnStart: func(id, name string, heardAt func(string) time.Time) {
			v.start(device, liveDevice{watch.Result{Device: id, Name: name}, heardAt})
		},
		OnValue: func(at time.Time, reading watch.Reading) {
			if device.Device != "" {
				v.showValue(device, at, reading)
			}
		},
		OnEvent: func(what string) {
			if device.Device != "" {
				v.showEvent(device, what)
			}
		},
	}
}

// start leaves out a device that has been named twice, in different ways.
func (v *WatchView) start(device *liveDevice, reached liveDevice) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !slices.ContainsFunc(v.devices, func(d liveDevice) bool { return d.Device == reached.Device }) {
		*device = reached
	}
	v.printer.StopProgress()
	if v.style == AsLiveTable && v.redraw == nil {
		v.redraw = time.AfterFunc(redrawEvery/4, v.draw)
	}
}

func (v *WatchView) showValue(device *liveDevice, at time.Time, r watch.Reading) {
	p := v.printer
	switch v.style {
	case AsLiveTable:
		v.keep(device, r)
	case AsLines:
		p.Println(
			faint("%s  ", ble.Timestamp(at)),
			plain("%s  ", labelOf(&device.Result)),
			name("%s  ", r.Name),
			strong("%s", r.Field().Text()),
		)
	case AsCSV:
		asText := func(text string) string { return spreadsheet.AsText(ble.CleanText(text)) }
		p.printCSV(ble.Timestamp(at), asText(device.Device), asText(device.Name), r.Name, cellOf(r), asText(r.Unit))
	case AsJSONLines:
		p.PrintJSON("reading", struct {
			Time    string `json:"time"`
			Device  string `json:"device"`
			Name    string `json:"name,omitempty"`
			Reading string `json:"reading"`
			decode.Field
		}{ble.Timestamp(at), device.Device, device.Name, r.Name, r.Field()})
	case Quietly:
	}
}

// cellOf is a value with no unit. A number stays one, even if it is negative, and a missing value is an empty cell.
func cellOf(r watch.Reading) string {
	bare := decode.Field{Value: r.Value}
	if _, isNumber := r.Value.(float64); isNumber {
		return bare.Text()
	}
	return spreadsheet.AsText(bare.Text())
}

func (p Printer) printCSV(cells ...string) {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // a Builder cannot fail
	p.Write(os.Stdout, line.String())
}

func (v *WatchView) showEvent(device *liveDevice, what string) {
	now := time.Now()
	if v.style == AsJSONLines {
		v.printer.PrintJSON(
			"event",
			map[string]string{"time": ble.Timestamp(now), "device": device.Device, "event": what},
		)
		return
	}
	v.printer.Remark(faint("%s ", now.Format(time.TimeOnly)), warn("%s: %s", labelOf(&device.Result), what))
}

func (v *WatchView) keep(device *liveDevice, reading watch.Reading) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if i := slices.IndexFunc(device.Readings, func(r watch.Reading) bool { return r.Name == reading.Name }); i >= 0 {
		device.Readings[i] = reading
	} else {
		device.Readings = append(device.Readings, reading)
	}
}

func (v *WatchView) draw() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.redraw == nil {
		return
	}
	var reached []*watch.Result
	for i := range v.devices {
		device := &v.devices[i]
		for j, reading := range device.Readings {
			device.Readings[j].AgeSeconds = new(time.Since(device.heardAt(reading.Name)).Seconds())
		}
		if device.Device != "" {
			reached = append(reached, &device.Result)
		}
	}
	v.printer.ShowLiveTable(readingsTable(reached))
	v.redraw.Reset(redrawEvery)
}

// Close stops redrawing. v may be nil.
func (v *WatchView) Close() {
	if v == nil {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.redraw != nil {
		v.redraw.Stop()
		v.redraw = nil
	}
}

// Readings prints the latest values of some devices, with their statistics.
func (p Printer) Readings(results []*watch.Result) {
	if len(results) > 0 {
		p.ReplayNotice(results[0])
		p.PrintTable(readingsTable(results))
	}
}

func labelOf(r *watch.Result) string { return cmp.Or(r.Name, r.Device) }

// readingsTable leaves out the statistics until some reading has had more than one value.
func readingsTable(results []*watch.Result) screen.Table {
	titles := []string{"DEVICE", "READING", "VALUE", "AGE", "COUNT", "MIN", "MAX", "MEAN"}
	if !slices.ContainsFunc(results, func(r *watch.Result) bool {
		return slices.ContainsFunc(r.Readings, func(each watch.Reading) bool { return each.Count > 1 })
	}) {
		titles = titles[:slices.Index(titles, "COUNT")]
	}
	table := screen.NewTable(titles...)
	number := func(n *float64) screen.Span { return plain("%s", decode.Field{Value: orNil(n), Missing: "-"}.Text()) }
	for _, result := range results {
		label := labelOf(result)
		if slices.ContainsFunc(
			results,
			func(other *watch.Result) bool { return other != result && labelOf(other) == label },
		) {
			label = result.Device
		}
		if len(result.Readings) == 0 {
			table.Add(plain("%s", label), faint("none"))
		}
		for _, r := range result.Readings {
			age := "-"
			if r.AgeSeconds != nil {
				age = fmt.Sprintf("%.0f s", *r.AgeSeconds)
			}
			row := []screen.Span{
				plain("%s", label), name("%s", r.Name), strong("%s", r.Field().Text()), plain("%s", age),
				plain("%d", r.Count), number(r.Min), number(r.Max), number(r.Mean),
			}
			table.Add(row[:len(titles)]...)
		}
	}
	return table
}

func orNil(number *float64) any {
	if number == nil {
		return nil
	}
	return *number
}

// WatchNotes prints, on standard error, what is missing from a device's readings.
func (p Printer) WatchNotes(r *watch.Result) {
	for _, note := range r.Notes {
		p.Remark(warn("%s: ", labelOf(r)), plain("%s", note))
	}
	if r.DroppedCount > 0 {
		p.PrintWarning("%s of %s came too fast, and were dropped", count(r.DroppedCount, "value"), labelOf(r))
	}
}
