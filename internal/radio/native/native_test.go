package native_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/link"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/radio/native"
)

func TestContract(t *testing.T) {
	for _, traits := range []native.Traits{windows, macOS} {
		t.Run(traits.Name, func(t *testing.T) {
			bletest.RunInFakeTime(t, func(t *testing.T, p *bletest.Peripheral) (ble.Radio, string) {
				_, radio := newFake(t, traits, p)
				return radio, bletest.ReferenceID
			})
		})
	}
}

func on(t *testing.T, traits native.Traits, simulation string, test func(*testing.T, *fakeSystem, *bletest.Central)) {
	t.Run(traits.Name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			system, radio := newFake(t, traits, bletest.NewPeripheral(t, simulation))
			test(t, system, &bletest.Central{T: t, Radio: radio, ID: bletest.ReferenceID})
		})
	})
}

func onBoth(t *testing.T, test func(*testing.T, *fakeSystem, *bletest.Central)) {
	on(t, windows, bletest.Reference, test)
	on(t, macOS, bletest.Reference, test)
}

func TestCommandsWaitForRoomAndLeaveBeforeTheLinkCloses(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		c.Connect()
		var sent []string
		for n := range byte(20) {
			require.NoError(t, c.Conn.Write(c.Context(), c.One(bletest.Echo), []byte{n}, ble.WithoutResponse))
			sent = append(sent, fmt.Sprintf("%02x", n))
		}
		require.NoError(t, c.Conn.Close(c.Context()))
		require.Equal(t, sent, f.device.WrittenHex())
	})
}

func TestALongWriteOnALinkThatIsGoingDownReportsTheLoss(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		c.Connect()
		echo := c.One(bletest.Echo)
		require.Greater(t, c.Conn.MTU(c.Context()), ble.MinMTU)
		f.forgetsMTU = true
		f.intercept = func(p *fakePeer, _ native.Request) bool {
			p.events.Lost("out of range")
			return true
		}
		err := c.Conn.Write(c.Context(), echo, make([]byte, ble.MinMTU), ble.WithoutResponse)
		require.ErrorIs(t, err, ble.ErrLinkEnded)
	})
}

func TestAnAbandonedRequestKeepsItsTurnAndItsAnswer(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		c.Connect()
		hurried, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		_, err := c.Conn.Read(hurried, c.One(bletest.Slow))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.ErrorIs(
			t,
			c.Conn.Write(hurried, c.One(bletest.Echo), []byte{1}, ble.WithResponse),
			context.DeadlineExceeded,
		)
		require.Equal(t, "hello", c.Read(c.One(bletest.Echo)))
		require.Empty(t, f.device.Writes())
	})
}

func TestACancelledConnectLeavesNothingPending(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		f.intercept = func(*fakePeer, native.Request) bool { return true }
		_, err := c.Radio.Connect(c.Context(), c.ID)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Error(t, f.peers[0].life.Err())
	})
}

func TestDiscoverySurvivesWhatWindowsDoes(t *testing.T) {
	on(t, windows, bletest.Reference, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		var uncached []bool
		f.intercept = func(p *fakePeer, request native.Request) bool {
			var err error
			if request.Operation == native.ListServices {
				uncached = append(uncached, request.Uncached)
			}
			switch {
			case request.Operation == native.ListServices && len(uncached) == 1:
				err = ble.Errorf(ble.DeviceUnavailable, "weak").CausedBy(native.ErrUnreachable)
			case request.Operation == native.ListDescriptors && len(uncached) == 2:
				p.events.ServicesChanged()
			case request.Operation == native.ListCharacteristics &&
				p.objects[request.Target].(*ble.Service).UUID == ble.ShortUUID(0x181a):
				err = ble.Errorf(ble.PermissionDenied, "taken").CausedBy(native.ErrReserved)
			default:
				return false
			}
			p.events.Answered(request.Target, native.Answer{Err: err}, request.Operation)
			return true
		}
		c.Connect()
		require.Equal(t, []bool{true, true, false}, uncached)
		require.True(t, c.Table.Partial)
		require.Empty(t, c.All(ble.ShortUUID(0x2a6e)))
		require.Equal(t, "hello", c.Read(c.One(bletest.Echo)))
	})
}

func TestAWriteThatAChangeOfTableSwallowsMayHaveArrived(t *testing.T) {
	on(t, macOS, bletest.Reference, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		c.Connect()
		f.intercept = func(p *fakePeer, _ native.Request) bool {
			p.events.ServicesChanged()
			return true
		}
		require.ErrorIs(
			t,
			c.Conn.Write(c.Context(), c.One(bletest.Echo), []byte{1}, ble.WithResponse),
			ble.ErrUnanswered,
		)
		f.intercept = nil
		_, err := c.Conn.Discover(c.Context())
		require.NoError(t, err)
	})
}

func TestALostLinkIsGivenUpWithoutWaitingForClose(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		c.Connect()
		_, err := c.Radio.Connect(c.Context(), c.ID)
		require.ErrorContains(t, err, "already connected")
		c.Command("drop")
		time.Sleep(time.Second)
		require.ErrorContains(t, c.Conn.Err(), "the device hung up")
		require.Error(t, f.peers[0].life.Err())
		require.ErrorIs(
			t,
			c.Conn.Write(c.Context(), c.One(bletest.Echo), make([]byte, 100), ble.WithoutResponse),
			ble.ErrLinkEnded,
		)
	})
}

// These systems drop a link with its process, and a new one must hear the device before it can connect.
func TestTheGuardianFindsADeviceAgainToStopIt(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		frame := program.Frame{
			Endpoint: program.Endpoint{
				Service:        ble.MustParseUUID("a0b10100-0000-4000-8000-00c0ffee0000"),
				Characteristic: bletest.Echo,
			},
			Value: []byte{0},
		}
		l, release, err := link.Open(c.Context(), c.Radio, c.ID)
		require.NoError(t, err)
		defer release()
		_, err = l.Stop([]program.Frame{frame}, 0)()
		require.NoError(t, err)
		require.Equal(t, "00", f.device.WrittenHex()[0])
	})
}

func TestScansShareOneListenerAndItsFailure(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		f.known = []native.Packet{
			{Advertisement: ble.Advertisement{ID: "held", SystemName: "Held", Connected: true}},
			{
				Advertisement: ble.Advertisement{ID: "far away", Paired: true},
			},
			{Advertisement: ble.Advertisement{ID: c.ID, Paired: true}},
		}
		off := native.Problem("powered_off", "off", "Turn it on.")
		var scans sync.WaitGroup
		for range 2 {
			scans.Go(func() {
				seen := map[string]string{}
				assert.Equal(
					t,
					off,
					c.Radio.Scan(
						t.Context(),
						func(adv ble.Advertisement) { seen[adv.ID] = fmt.Sprint(adv.Name, adv.Connected, adv.Paired) },
					),
				)
				assert.Equal(t, map[string]string{"held": "Heldtrue false", c.ID: "reffalse true"}, seen)
			})
		}
		time.Sleep(time.Second)
		synctest.Wait()
		f.failScan(off)
		scans.Wait()
		require.Zero(t, f.listeners)
		c.Find()

		f.problem = off
		require.Equal(t, off, c.Radio.Scan(t.Context(), nil))
		_, err := c.Radio.Connect(t.Context(), c.ID)
		require.Equal(t, off, err)
	})
}

func TestPairingNeverGoesOnWithoutItsAnswer(t *testing.T) {
	enter := func(context.Context) (ble.Passkey, error) { return 12345, nil }
	compare := func(same bool) func(context.Context, ble.Passkey) (bool, error) {
		return func(_ context.Context, shown ble.Passkey) (bool, error) { return same && shown == 12345, nil }
	}
	for _, test := range []struct {
		method  ble.PairingMethod
		prompts ble.PairingPrompts
		refusal string
	}{
		{ble.PasskeyEntry, ble.PairingPrompts{Enter: enter}, ""},
		{ble.PasskeyEntry, ble.PairingPrompts{Compare: compare(true)}, "needs a passkey"},
		{ble.NumericComparison, ble.PairingPrompts{Compare: compare(true)}, ""},
		{ble.NumericComparison, ble.PairingPrompts{Compare: compare(false)}, "numbers differ"},
		{ble.NumericComparison, ble.PairingPrompts{Enter: enter}, "needs a person"},
	} {
		simulation := strings.Replace(
			bletest.Reference,
			"    name: ref",
			fmt.Sprintf("    name: ref\n    pairing: {method: %s, passkey: \"012345\"}", test.method),
			1,
		)
		on(t, windows, simulation, func(t *testing.T, _ *fakeSystem, c *bletest.Central) {
			if pairing, err := c.Radio.(ble.Pairer).Pair(c.Context(), c.ID, test.prompts); test.refusal != "" {
				require.ErrorContains(t, err, test.refusal)
			} else {
				require.NoError(t, err)
				require.Equal(t, test.method, pairing.Method)
			}
		})
	}
}

func TestACommandLeavesEvenIfRoomNeverComes(t *testing.T) {
	on(t, macOS, bletest.Reference, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		c.Connect()
		f.deniesRoom = true
		began := time.Now()
		require.NoError(t, c.Conn.Write(c.Context(), c.One(bletest.Echo), []byte{9}, ble.WithoutResponse))
		require.NoError(t, c.Conn.Write(c.Context(), c.One(bletest.Echo), []byte{0}, ble.WithoutResponse))
		require.Equal(t, 500*time.Millisecond, time.Since(began))
		ended, end := context.WithCancel(t.Context())
		end()
		require.NoError(t, c.Conn.Close(ended))
		require.Equal(t, []string{"09", "00"}, f.device.WrittenHex())
	})
}

func TestAServiceThatIsWithdrawnEndsTheLink(t *testing.T) {
	on(t, windows, bletest.Reference, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		refusals := 2
		f.intercept = func(p *fakePeer, request native.Request) bool {
			if request.Operation != native.ListCharacteristics || refusals == 0 {
				return false
			}
			refusals--
			p.events.Answered(request.Target, native.Answer{Err: native.ErrReserved}, request.Operation)
			return true
		}
		c.Connect()
		require.False(t, c.Table.Partial)
		refusals = 3
		f.peers[0].events.ServicesChanged()
		_, err := c.Conn.Discover(c.Context())
		require.ErrorIs(t, err, ble.ErrLinkEnded)
	})
}

func TestRefusedDescriptorsCostNothingElse(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
		f.intercept = func(p *fakePeer, request native.Request) bool {
			p.events.Answered(request.Target, native.Answer{Err: ble.ATTError(0x02)}, native.ListDescriptors)
			return request.Operation == native.ListDescriptors
		}
		c.Connect()
		require.Equal(t, "idle", c.Read(c.One(bletest.Answer)))
	})
}

func TestDiscoveryIsTimedApartOnlyWhereTheSystemLinksFirst(t *testing.T) {
	slow := strings.Replace(bletest.Reference, "name: ref", "name: ref\n    latency: 40ms", 1)
	for _, traits := range []native.Traits{windows, macOS} {
		on(t, traits, slow, func(t *testing.T, f *fakeSystem, c *bletest.Central) {
			c.Connect()
			timing := c.Conn.(ble.Timed).Timing()
			require.GreaterOrEqual(t, *timing.Connect, 40*time.Millisecond)
			require.Equal(t, traits == macOS, timing.Discovery != nil)
			require.NoError(t, c.Conn.Close(c.Context()))

			f.known = []native.Packet{{Advertisement: ble.Advertisement{ID: c.ID, Connected: true}}}
			c.Connect()
			require.Zero(t, c.Conn.(ble.Timed).Timing(), "another program has made this link")
		})
	}
}
