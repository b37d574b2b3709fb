package sim_test

import (
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// withReplies is a device that is written on fff2, and has two characteristics fff1.
func withReplies(replies string) string {
	return `devices:
  - id: "C0:00:00:00:00:01"
    services:
      - uuid: fff0
        characteristics:
          - {uuid: fff1, properties: [read, notify], hex: "00"}
          - {uuid: fff1, properties: [read, notify], hex: "00"}
          - {uuid: fff2, properties: [read, write, notify], hex: "00", replies: ` + replies + "}\n"
}

// exchanger writes to a device that withReplies has made, and lists what each characteristic notifies.
type exchanger struct {
	*bletest.Central
	chars []*ble.Characteristic
	heard []string
}

type heardOn struct {
	*exchanger
	index int
}

func (heardOn) Lost(error) {}
func (h heardOn) Notify(_ time.Time, value []byte) {
	h.heard = append(h.heard, fmt.Sprintf("%d:%x", h.index, value))
}

func newExchanger(t *testing.T, replies string) *exchanger {
	e := &exchanger{Central: connect(t, withReplies(replies))}
	table, err := e.Conn.Discover(t.Context())
	require.NoError(t, err)
	e.chars = table.Services[0].Characteristics
	for i, char := range e.chars {
		require.NoError(t, e.Conn.Subscribe(t.Context(), char, heardOn{e, i}))
	}
	return e
}

func (e *exchanger) exchange(request string) (heard []string, err error) {
	value, _ := hex.DecodeString(request)
	e.heard = nil
	err = e.Conn.Write(e.T.Context(), e.chars[2], value, ble.WithResponse)
	time.Sleep(time.Second)
	synctest.Wait()
	return e.heard, err
}

func (e *exchanger) expect(request string, want ...string) {
	heard, err := e.exchange(request)
	require.NoError(e.T, err)
	require.Equal(e.T, want, heard, request)
}

func TestAReplyRepeatsTheCounterAndHasItsOwnChecksum(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newExchanger(t, `[
			{when: {hex: "counter 03 0000 0001 crc16_modbus as u16le"}, hex: "counter 03 02 0000 crc16_modbus as u16le"},
			{when_prefix: {hex: "bb counter as u16be"}, hex: "cc counter as u16le sum[1:]"}]`)
		e.expect("010300000001840a", "2:0103020000b844") // Modbus frames, whose CRCs are well known
		e.expect("0203000000018439", "2:0203020000fc44")
		e.expect("0203000000018438")
		e.expect("bb0102ffff", "2:cc020103")
		e.expect("bb01")
	})
}

func TestRepliesWithTimesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newExchanger(t, `[{when: {hex: "01"}, times: 2, hex: "0a"}, {when: {hex: "01"}, times: 1, error: 0x80},
			{when: {hex: "01"}, hex: "0b"}]`)
		e.expect("01", "2:0a")
		e.expect("01", "2:0a")
		_, err := e.exchange("01")
		require.ErrorContains(t, err, "ATT error 0x80")
		require.Equal(t, "\x0a", e.Read(e.chars[2]), "a refused write changes no value")
		e.expect("01", "2:0b")
		e.expect("01", "2:0b")
	})
}

func TestAReplyGoesToSeveralCharacteristics(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := newExchanger(t, `{hex: "0a", after: 20ms, also: [
			{characteristic: fff1, instance: 2, hex: ["0b", "0c"], after: 30ms},
			{characteristic: fff1, instance: 1, text: "a"}]}`)
		e.expect("01", "0:61", "2:0a", "1:0b", "1:0c")
	})
}

func TestABadReplyNamesTheCause(t *testing.T) {
	for reply, want := range map[string]string{
		`{when: {hex: "01"}, hex: "02 counter"}`:      "the reply repeats a counter, and its write has none",
		`{also: {hex: "02 counter"}}`:                 "the reply repeats a counter, and its write has none",
		`{hex: "01 crc16_modbus"}`:                    "crc16_modbus has 16 bits",
		`{hex: "01 crc16_modbs as u16le"}`:            `Did you mean "crc16_modbus"?`,
		`{hex: "01 sum[0:2]"}`:                        "includes itself",
		`{hex: "01 {level} sum"}`:                     "only a profile can have",
		`{when: {hex: "counter as s8"}}`:              "counter is a whole number with no sign",
		`{when: {hex: "01", text: a}}`:                "both hex and text",
		`{times: 0}`:                                  "times must be at least 1",
		`{characteristic: fff1}`:                      "add `instance:`",
		`{also: {characteristic: fff1, instance: 3}}`: "the device has 2 of those",
		`{instance: 1}`:                               "instance needs a characteristic",
	} {
		_, err := decode(withReplies(reply))
		failure := bletest.RequireReason(t, err, ble.ConfigError)
		require.Contains(t, failure.Message+" "+failure.Hint, want, reply)
	}
}

func TestAValueLongerThanTheMTUAllowsComesInSeveralNotifications(t *testing.T) {
	long := strings.Repeat("0123456789", 7)
	for mtu, want := range map[string][]string{
		"23":      {long[:20], long[20:40], long[40:60], long[60:]},
		"38":      {long[:35], long[35:]},
		"73":      {long},
		"unknown": {long},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := connect(t, `devices:
  - id: "C0:00:00:00:00:01"
    mtu: `+mtu+`
    services:
      - uuid: fff0
        characteristics:
          - {uuid: fff1, properties: [notify], notify: {text: "`+long+`"}}
          - {uuid: fff2, properties: [read, write, notify], replies: {text: "`+long+`"}}`)
			require.Equal(t, want, c.Subscribe(ble.ShortUUID(0xfff1)).Values(), mtu)

			replies, char := c.Subscribe(ble.ShortUUID(0xfff2)), c.One(ble.ShortUUID(0xfff2))
			require.NoError(t, c.Conn.Write(t.Context(), char, []byte{1}, ble.WithResponse))
			require.Equal(t, want, replies.Values(), mtu)
			require.Equal(t, long, c.Read(char), "a read returns the whole value")
		})
	}
}
