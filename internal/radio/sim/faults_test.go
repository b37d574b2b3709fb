package sim_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// tagWith adds keys to the device, from line 6 on.
func tagWith(keys string) string {
	return strings.Replace(tag, "rssi: -60", "rssi: -60\n    "+strings.ReplaceAll(keys, "\n", "\n    "), 1)
}

func connectWith(t *testing.T, keys string) (*bletest.Central, *bletest.Peripheral) {
	p := bletest.NewPeripheral(t, tagWith(keys))
	c := &bletest.Central{T: t, Radio: p, ID: bletest.ReferenceID}
	c.Connect()
	return c, p
}

func write(ctx context.Context, c *bletest.Central, value byte) error {
	return c.Conn.Write(ctx, c.One(battery), []byte{value}, ble.WithoutResponse)
}

func TestChosenWritesFailAndAreNotReceived(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, p := connectWith(t, "write_faults: [{writes: [2, 4, 7], error: 0x0e}, {from: 6, error: 0x80}]")
		for i, code := range []string{"", "0x0e", "", "0x0e", "", "0x80", "0x0e", "0x80"} {
			err := write(t.Context(), c, byte(i+1))
			if code == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, "ATT error "+code)
			}
			// The count goes on through a new connection.
			require.NoError(t, c.Conn.Close(t.Context()))
			c.Connect()
		}
		require.Equal(t, []string{"01", "03", "05"}, p.WrittenHex())
		require.Equal(t, "\x05", c.Read(c.One(battery)))
	})
}

func TestAFaultDecidesWhenAWriteIsReceivedAndAnswered(t *testing.T) {
	const linkEnds = 9 * time.Second
	for _, tc := range []struct {
		fault, failure string
		takes          time.Duration
		// early and late count the writes received after a second, and in the end.
		early, late int
	}{
		{"hang: 5s", "", 5 * time.Second, 0, 1},
		{"hang: 5s, received: at_once", "", 5 * time.Second, 1, 1},
		{"hang: 5s, received: never", "", 5 * time.Second, 0, 0},
		{"hang: 5s, error: 0x0e", "0x0e", 5 * time.Second, 0, 0},
		{"hang: 5s, error: 0x0e, received: after_hang", "0x0e", 5 * time.Second, 0, 1},
		{"hang: 20s", "the link was lost", linkEnds, 0, 0},
		{"hang: until_disconnect", "the link was lost", linkEnds, 0, 0},
		{"hang: Until Disconnect, received: at-once", "the link was lost", linkEnds, 1, 1},
		{"error: 0x0e, received: at_once", "0x0e", 0, 1, 1},
		{"received: never", "", 0, 0, 0},
	} {
		t.Run(tc.fault, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c, p := connectWith(t, "disconnect_after: 9s\nwrite_faults: {writes: 1, "+tc.fault+"}")
				early := make(chan int, 1)
				time.AfterFunc(time.Second, func() { early <- len(p.Writes()) })
				start := time.Now()
				err := write(t.Context(), c, 1)
				require.Equal(t, tc.takes, time.Since(start))
				if tc.failure == "" {
					require.NoError(t, err)
				} else {
					require.ErrorContains(t, err, tc.failure)
				}
				time.Sleep(time.Minute)
				require.Equal(t, tc.early, <-early)
				require.Len(t, p.Writes(), tc.late)
			})
		})
	}
}

func TestAHungWriteOutlastsItsCallerAndKeepsTheLinkBusy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, p := connectWith(t, "write_faults: [{writes: 1, hang: 5s}, {writes: 3, hang: until_disconnect}]")
		impatiently := func(value byte) error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return write(ctx, c, value)
		}
		require.ErrorIs(t, impatiently(1), context.DeadlineExceeded)
		require.ErrorContains(t, impatiently(0xff), "another request is under way")
		time.Sleep(5 * time.Second)
		require.NoError(t, impatiently(2))
		require.ErrorIs(t, impatiently(3), context.DeadlineExceeded)
		require.NoError(t, c.Conn.Close(t.Context()))
		c.Connect()
		require.NoError(t, impatiently(4))
		require.Equal(t, []string{"01", "02", "04"}, p.WrittenHex())
	})
}

func TestAScanHearsAnAdvertisementChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := bletest.NewPeripheral(t, tagWith(`advertisement_changes:
  - {after: 2s, rssi: -80, service_data: {fcd2: "400163"}}
  - {after: 5s, name: Moved, manufacturer_data: {0x0499: "06"}}
  - {after: 1h, name: ""}`))
		start := time.Now()
		scan := func(length time.Duration) (heard []string) {
			ctx, cancel := context.WithTimeout(t.Context(), length)
			defer cancel()
			require.NoError(t, p.Scan(ctx, func(adv ble.Advertisement) {
				heard = append(heard, fmt.Sprintf(
					"%s %q %d %x %x",
					time.Since(
						start,
					),
					adv.Name,
					*adv.RSSI,
					adv.ServiceData[ble.ShortUUID(0xfcd2)],
					adv.ManufacturerData[0x0499],
				))
			}))
			return heard
		}
		require.Equal(t, []string{
			`0s "Tag" -60 400164 0512fc`, `2s "Tag" -80 400163 0512fc`, `5s "Moved" -80 400163 06`,
		}, scan(time.Minute))
		require.Equal(t, []string{`5s "Moved" -80 400163 06`, `1h0m0s "" -80 400163 06`}, scan(2*time.Hour))
	})
}

func TestABadFaultOrChangeNamesTheLineAndTheCause(t *testing.T) {
	const fault, change = "write_faults:\n  - ", "advertisement_changes:\n  - "
	for keys, want := range map[string]string{
		fault + "error: 1":                                           "line 7: a write fault needs one of writes and from",
		fault + "{writes: 1, from: 2, error: 1}":                     "line 7: a write fault needs one of writes and from",
		fault + "writes: 1":                                          "line 7: the write fault has nothing go wrong",
		fault + "{writes: [1, 0], error: 1}":                         `line 7: "0" is not the number of a write`,
		fault + "{from: 2-4, error: 1}":                              `line 7: "2-4" is not the number of a write`,
		fault + "from: 1\n    error: 0":                              "line 8: 0 is not an ATT error code",
		fault + "from: 1\n    error: 0x100":                          `line 8: "0x100" is not a valid ATT error code`,
		fault + "from: 1\n    hang: 5":                               `line 8: "5" is not a time to hang for`,
		fault + "from: 1\n    hang: 0s":                              `line 8: "0s" is not a time to hang for`,
		fault + "{from: 1, hang: until_disconnect, error: 1}":        "line 7: a write that hangs until the link ends",
		fault + "{from: 1, error: 1, received: after_hang}":          "line 7: after_hang needs a hang that ends",
		fault + "{from: 1, error: 1, received: true}":                `line 7: unknown value of received "true"`,
		change + "name: a":                                           `line 7: "after" is missing`,
		change + "after: 1s":                                         "line 7: the advertisement change changes nothing",
		change + "{after: 2s, rssi: -1}\n  - {after: 1s, rssi: -50}": "line 8: the change after 1s must come later than 2s",
	} {
		_, err := decode(tagWith(keys))
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, want)
	}
}
