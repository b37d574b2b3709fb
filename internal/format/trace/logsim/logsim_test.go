package logsim_test

import (
	"encoding/binary"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/analysis"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/logsim"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/tracetest"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/crc"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// The characteristics of the device, in the order of its table. The first and the last have one UUID.
const (
	spare = iota
	control
	status
	sensor
	replies
)

// recording makes up a log of one device.
type recording struct {
	device *trace.Device
	chars  []*ble.Characteristic
	now    time.Time
	link   int
	events []trace.Event
}

func newRecording() *recording {
	r := &recording{now: time.Unix(1e9, 0), link: 1}
	for _, c := range []struct {
		uuid       uint32
		properties ble.Properties
	}{
		spare:   {0xfff1, ble.Properties{ble.PropNotify}},
		control: {0xfff2, ble.Properties{ble.PropWrite}},
		status:  {0xfff3, ble.Properties{ble.PropRead}},
		sensor:  {0xfff4, ble.Properties{ble.PropNotify, ble.PropRead}},
		replies: {0xfff1, ble.Properties{ble.PropNotify}},
	} {
		r.chars = append(r.chars, &ble.Characteristic{
			Ref: ble.NewRef(), UUID: ble.ShortUUID(c.uuid), Properties: c.properties,
			Descriptors: []*ble.Descriptor{{Ref: ble.NewRef(), UUID: ble.ClientConfiguration}},
		})
	}
	r.device = &trace.Device{
		Advertisement: ble.Advertisement{
			ID: bletest.ReferenceID, Name: "Pump\n# 1", ManufacturerData: map[uint16][]byte{0x0499: {1}},
		},
		Table: &ble.Table{Services: []*ble.Service{{UUID: ble.ShortUUID(0xfff0), Characteristics: r.chars}}},
		MTU:   100,
	}
	return r
}

// add adds an event, some milliseconds after the last. It may be changed until the next is added.
func (r *recording) add(after int, kind trace.Kind, char int, value ...byte) *trace.Event {
	r.now = r.now.Add(time.Duration(after) * time.Millisecond)
	r.events = append(r.events, trace.Event{
		Time: r.now, Device: r.device, Kind: kind, Link: r.link, Handle: 1 + char, Characteristic: r.chars[char],
		Value: value, Response: kind == trace.Write,
	})
	return &r.events[len(r.events)-1]
}

// ask adds a write, at no steady pace, and what is notified in answer.
func (r *recording) ask(request []byte, answers ...[]byte) {
	r.add(3000+len(r.events)*len(r.events)*211%4000, trace.Write, control, request...)
	for _, answer := range answers {
		r.add(30, trace.Notification, replies, answer...)
	}
}

func (r *recording) refuse(kind trace.Kind, char int, code byte) *trace.Event {
	e := r.add(10, trace.Error, char)
	e.Refused, e.Code = kind, code
	return e
}

func (r *recording) simulate(t *testing.T) (*logsim.Simulation, error) {
	log := tracetest.Log(r.events...)
	report, err := analysis.Analyze(t.Context(), log, r.device, analysis.Options{})
	require.NoError(t, err)
	return logsim.Make(t.Context(), log, report)
}

// trial is a central that is connected to a recording's simulation.
type trial struct {
	*bletest.Central
	*logsim.Simulation
	chars []*ble.Characteristic
	heard []string
	since time.Time
}

func (*trial) Lost(error) {}
func (tr *trial) Notify(at time.Time, value []byte) {
	tr.heard = append(tr.heard, fmt.Sprintf("%x after %v", value, at.Sub(tr.since)))
}

func (r *recording) try(t *testing.T, test func(t *testing.T, tr *trial)) {
	simulation, err := r.simulate(t)
	require.NoError(t, err)
	t.Log(simulation.Text)
	synctest.Test(t, func(t *testing.T) {
		radio := bletest.NewPeripheral(t, simulation.Text)
		tr := &trial{Central: &bletest.Central{T: t, Radio: radio, ID: r.device.ID}, Simulation: simulation}
		tr.Connect()
		table, err := tr.Conn.Discover(t.Context())
		require.NoError(t, err)
		tr.chars = table.Filter(func(*ble.Characteristic) bool { return true })
		test(t, tr)
	})
}

// hear returns what is notified in the minute after an action.
func (tr *trial) hear(action func() error) ([]string, error) {
	tr.heard, tr.since = nil, time.Now()
	err := action()
	time.Sleep(time.Minute)
	synctest.Wait()
	return tr.heard, err
}

func (tr *trial) subscribe(char int) ([]string, error) {
	return tr.hear(func() error { return tr.Conn.Subscribe(tr.T.Context(), tr.chars[char], tr) })
}

func (tr *trial) write(request ...byte) ([]string, error) {
	return tr.hear(func() error { return tr.Conn.Write(tr.T.Context(), tr.chars[control], request, ble.WithResponse) })
}

func (tr *trial) listen(char int, want ...string) {
	heard, err := tr.subscribe(char)
	require.NoError(tr.T, err)
	require.Equal(tr.T, want, heard)
}

func (tr *trial) expect(request []byte, want ...string) {
	heard, err := tr.write(request...)
	require.NoError(tr.T, err)
	require.Equal(tr.T, want, heard, "%x", request)
}

func withCRC(data ...byte) []byte {
	modbus, _ := crc.Named("crc16_modbus")
	return binary.LittleEndian.AppendUint16(data, uint16(modbus.Of(data)))
}

func TestACounterAndACRCAreAnsweredAtAnyCount(t *testing.T) {
	request := func(count, level byte) []byte { return withCRC(0xa5, count, 0x01, level) }
	answer := func(count, level byte) []byte { return withCRC(0x5a, 0x81, count, 0x00, level) }
	r := newRecording()
	for i, level := range []byte{0, 3, 9, 4, 10, 3, 7, 0, 9, 2, 4, 0} {
		r.ask(request(byte(40+i), level), answer(byte(40+i), level))
	}
	r.try(t, func(_ *testing.T, tr *trial) {
		tr.listen(spare)
		tr.expect(request(40, 0)) // the answer goes to the other characteristic with that UUID
		tr.listen(replies)
		for _, count := range []byte{0, 1, 41, 255} {
			tr.expect(request(count, 9), fmt.Sprintf("%x after 30ms", answer(count, 9)))
		}
		tr.expect(request(41, 5)) // no such level was recorded
		damaged := request(41, 3)
		damaged[len(damaged)-1]++
		tr.expect(damaged)
	})
}

func TestARequestIsAnsweredInTheRecordedTurns(t *testing.T) {
	r := newRecording()
	r.ask([]byte("temp?")) // the app was not listening yet
	for _, answer := range []string{"20", "20", "21", "22"} {
		r.ask([]byte("temp?"), []byte(answer))
	}
	r.ask([]byte("name?"), []byte("Pu"), []byte("mp"))
	r.try(t, func(_ *testing.T, tr *trial) {
		tr.listen(replies)
		for _, answer := range []string{"20", "20", "20", "21", "22", "22"} {
			tr.expect([]byte("temp?"), fmt.Sprintf("%x after 30ms", answer))
			tr.expect([]byte("name?"), "5075 after 30ms", "6d70 after 30ms")
		}
		tr.expect([]byte("other"))
	})
}

func TestAdvertisementReadsAndErrors(t *testing.T) {
	r := newRecording()
	r.refuse(trace.Read, status, 0x05) // the app then pairs
	r.add(10, trace.Read, status, 0x00)
	r.refuse(trace.Read, sensor, 0x80)
	r.add(10, trace.Write, sensor, 1, 0).Descriptor = r.chars[sensor].Descriptors[0]
	r.refuse(trace.Write, sensor, 0xfd).Descriptor = r.chars[sensor].Descriptors[0]
	r.ask([]byte{0x01})
	r.refuse(trace.Write, control, 0x0f)
	r.ask([]byte{0x01})
	r.add(50, trace.Read, status, 0x07)
	r.ask([]byte{0xee})
	r.refuse(trace.Write, control, 0x81)
	r.try(t, func(t *testing.T, tr *trial) {
		require.NoError(t, tr.Radio.Scan(t.Context(), func(adv ble.Advertisement) {
			require.Equal(t, []any{r.device.Name, r.device.ManufacturerData}, []any{adv.Name, adv.ManufacturerData})
		}))
		require.Equal(t, 100, tr.Conn.MTU(t.Context()))
		require.Equal(t, "\x00", tr.Read(tr.chars[status]))
		tr.expect([]byte{0x01})
		require.Equal(t, "\x07", tr.Read(tr.chars[status]), "the app reads the result of its write")

		_, err := tr.write(0xee)
		require.ErrorContains(t, err, "ATT error 0x81")
		_, err = tr.Conn.Read(t.Context(), tr.chars[sensor])
		require.ErrorContains(t, err, "ATT error 0x80")
		_, err = tr.subscribe(sensor)
		require.ErrorContains(t, err, "ATT error 0xfd")
	})
}

func TestAWriteThatWasRefusedOnlyOnceIsAcceptedBeforeAndAfter(t *testing.T) {
	r := newRecording()
	r.ask([]byte{1})
	r.ask([]byte{1})
	r.refuse(trace.Write, control, 0xfe)
	r.ask([]byte{1})
	r.try(t, func(t *testing.T, tr *trial) {
		tr.expect([]byte{1})
		_, err := tr.write(1)
		require.ErrorContains(t, err, "ATT error 0xfe")
		tr.expect([]byte{1})
		tr.expect([]byte{1})
	})
}

func TestUnpromptedNotificationsKeepTheirPaceAcrossLinks(t *testing.T) {
	r := newRecording()
	r.add(0, trace.Notification, sensor, 1)
	r.add(1000, trace.Notification, sensor, 2)
	r.link++
	r.add(600_000, trace.Notification, sensor, 3)
	r.add(1000, trace.Notification, sensor, 4)
	r.add(1, trace.Notification, sensor, 5).OnHost = true
	r.try(t, func(_ *testing.T, tr *trial) {
		tr.listen(sensor, "01 after 1s", "02 after 2s", "03 after 3s", "04 after 4s")
	})
}

func TestATruncatedValueIsNeverUsed(t *testing.T) {
	r := newRecording()
	r.add(10, trace.Read, status, 1, 2, 3).Truncated = true
	r.add(10, trace.Notification, sensor, 1, 2, 3).Truncated = true
	r.add(5000, trace.Write, control, 1, 2, 3).Truncated = true
	r.add(30, trace.Notification, replies, 0x0a)
	r.ask([]byte{5}, []byte{0x0d})
	r.ask([]byte{4}, []byte{0x0b})
	r.add(1, trace.Notification, replies, 0x0c).Truncated = true
	r.try(t, func(t *testing.T, tr *trial) {
		_, err := tr.Conn.Read(t.Context(), tr.chars[status])
		require.Error(t, err)
		tr.listen(sensor)
		tr.listen(replies) // what answered the truncated write is not sent unprompted either
		tr.expect([]byte{1, 2, 3})
		tr.expect([]byte{5}, "0d after 30ms")
		tr.expect([]byte{4}) // half an answer is not the answer
		require.Equal(t, "partial_left_out", tr.Notes[0].Problem)
	})
}

func TestALogWithoutATable(t *testing.T) {
	r := newRecording()
	r.device.Table = nil
	r.ask([]byte{1}, []byte{2})
	r.try(t, func(t *testing.T, tr *trial) {
		require.Len(t, tr.chars, 2)
		tr.listen(0)
		tr.expect([]byte{1}, "02 after 30ms")
	})

	for i := range r.events {
		r.events[i].Characteristic = nil
	}
	_, err := r.simulate(t)
	require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Hint, "--capture")
}

func TestABeaconChangesAsItDid(t *testing.T) {
	r := newRecording()
	r.device.Table, r.link = nil, 0
	for _, reading := range []byte{7, 7, 8} {
		says := &ble.Advertisement{ManufacturerData: map[uint16][]byte{0x0499: {reading}}}
		r.add(1000, trace.Advertisement, 0).Advertised = says
	}
	r.try(t, func(t *testing.T, tr *trial) {
		tr.since = time.Now()
		require.NoError(t, tr.Radio.Scan(t.Context(), func(adv ble.Advertisement) {
			tr.Notify(time.Now(), adv.ManufacturerData[0x0499])
		}))
		require.Equal(t, []string{"07 after 0s", "08 after 2s"}, tr.heard)
	})
}

func TestALongLogGivesAFileThatOpens(t *testing.T) {
	r := newRecording()
	for i := range 7000 {
		r.ask([]byte{1, byte(i * 7), byte(i * i >> 5)}, []byte{2})
		r.add(2500, trace.Notification, sensor, byte(i))
		r.add(1, trace.Notification, spare, byte(i))
	}
	simulation, err := r.simulate(t)
	require.NoError(t, err)
	require.NoError(t, yamlfile.Decode("simulation", []byte(simulation.Text), &sim.Spec{}))
}

func (r *recording) disconnect(after int, isLost bool) {
	e := r.add(after, trace.Disconnect, spare)
	e.Characteristic, e.Handle, e.Lost = nil, 0, isLost
	r.link++
}

func TestTheLinkIsLostWhereTheLogLostIt(t *testing.T) {
	for isLost, want := range map[bool]error{true: ble.ErrLinkEnded, false: nil} {
		r := newRecording()
		r.ask([]byte{1}, []byte{2})
		r.ask([]byte{1}, []byte{2}) // it has been harmless before, so it is not the cause
		r.disconnect(500, isLost)
		r.try(t, func(t *testing.T, tr *trial) {
			require.NoError(t, tr.Conn.Write(t.Context(), tr.chars[control], []byte{1}, ble.WithResponse))
			time.Sleep(r.now.Sub(r.events[0].Time) - time.Millisecond)
			require.NoError(t, tr.Conn.Err())
			time.Sleep(2 * time.Millisecond)
			require.ErrorIs(t, tr.Conn.Err(), want)
		})
	}
}

func TestAWriteThatRestartedTheDeviceDropsTheLink(t *testing.T) {
	r := newRecording()
	r.ask([]byte{1}, []byte{2})
	r.ask([]byte{0xdd})
	r.disconnect(700, true)
	r.try(t, func(t *testing.T, tr *trial) {
		_, err := tr.write(1)
		require.NoError(t, err)
		require.NoError(t, tr.Conn.Err())
		_, _ = tr.write(0xdd) // whether it is acknowledged does not matter
		require.ErrorIs(t, tr.Conn.Err(), ble.ErrLinkEnded)
	})
}

func TestAReplyIsNotSplitByAnMTUThatTheLogHasWrong(t *testing.T) {
	r := newRecording()
	long := make([]byte, r.device.MTU+20)
	r.ask([]byte{1}, long)
	r.try(t, func(t *testing.T, tr *trial) {
		tr.listen(replies)
		heard, err := tr.write(1)
		require.NoError(t, err)
		require.Equal(t, []string{fmt.Sprintf("%x after 30ms", long)}, heard)
	})
}
