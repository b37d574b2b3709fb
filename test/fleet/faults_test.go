//go:build linux

package fleet

import (
	"fmt"
	"net/http"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// scene is two instances. The gateway is attached to the owning one, and agents call the other.
type scene struct {
	*lab
	owning, other *instance
}

func newScene(t *testing.T, binary string) scene { return newSceneOf(t, binary, labTenant) }

func newSceneOf(t *testing.T, binary, tenant string) scene {
	f := together(t, binary, true)
	both := f.serve(2)
	return scene{f.openLab(tenant, both...), both[0], both[1]}
}

// keepWriting sends a new value to the board again and again, and checks at the end what arrived.
func (s scene) keepWriting() (check func() (failures int)) {
	replies, done := map[string]reply{}, make(chan struct{})
	var mu sync.Mutex
	var writers sync.WaitGroup
	writers.Go(func() {
		for n := 0; ; n++ {
			writers.Go(func() {
				value := fmt.Sprintf("%08x", n)
				r := s.other.tool(s.agent, "ble_write", object{
					"device":         boardID + s.tag,
					"characteristic": "fff1",
					"hex_value":      value,
					"allow_write":    true,
					"confirm_device": boardID + s.tag,
					"timeout":        2,
				})
				mu.Lock()
				defer mu.Unlock()
				replies[value] = r
			})
			select {
			case <-done:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	finish := sync.OnceFunc(func() {
		close(done)
		writers.Wait()
	})
	s.t.Cleanup(finish)
	eventually(s.t, "the board is being written to", func() bool { return len(s.received(boardID)) > 0 })
	return func() (failures int) {
		finish()
		arrived := map[string]int{}
		for _, w := range s.received(boardID) {
			arrived[w.Hex]++
			require.Equal(s.t, 1, arrived[w.Hex], "%s was sent twice", w.Hex)
		}
		for value, r := range replies {
			if r.ok() {
				require.Equal(s.t, 1, arrived[value], "%s was reported as written", value)
				continue
			}
			failures++
			if r.status == 0 {
				continue // the instance itself was gone
			}
			require.NotEmpty(s.t, r.at("hint"), r.text)
			require.NotEqual(s.t, "internal_error", r.at("reason"), r.text)
			if arrived[value] > 0 {
				require.Equal(
					s.t,
					"unknown",
					r.at("details", "outcome"),
					"%s arrived, and its caller was told: %s",
					value,
					r.text,
				)
			}
		}
		return failures
	}
}

func signal(p *process, which syscall.Signal) { require.NoError(p.t, p.Process.Signal(which)) }

func TestFaults(t *testing.T) {
	binary := testenv.Gattkeeper(t)
	for name, c := range map[string]struct {
		fault, mend func(scene)
		// control is set if the motor runs on, and is how it can still be stopped.
		control func(scene)
	}{
		"the owning instance is killed":     {fault: func(s scene) { s.owning.end(syscall.SIGKILL) }},
		"the owning instance is terminated": {fault: func(s scene) { s.owning.end(syscall.SIGTERM) }},
		"the owning instance freezes": {
			fault: func(s scene) { signal(s.owning.process, syscall.SIGSTOP) },
			mend:  func(s scene) { signal(s.owning.process, syscall.SIGCONT) },
		},
		"the other instance is killed": {
			fault: func(s scene) { s.other.end(syscall.SIGKILL) }, mend: func(s scene) { s.other.start() },
			control: func(s scene) { requireOK(s.t, s.owning.tool(s.agent, "stop_device", nil)) },
		},
		"Redis restarts": {
			fault: func(s scene) { s.redis.Stop() },
			mend:  func(s scene) { s.redis.Start() },
		},
		"Redis falls silent": {
			fault: func(s scene) { s.redisWire.Silence() },
			mend:  func(s scene) { s.redisWire.Restore() },
		},
		"PostgreSQL crashes": {
			fault: func(s scene) { s.postgres.Stop() },
			mend:  func(s scene) { s.postgres.Start() },
		},
		"PostgreSQL falls silent": {
			fault: func(s scene) { s.postgresWire.Silence() },
			mend:  func(s scene) { s.postgresWire.Restore() },
		},
		"the link is silently dead": {
			fault: func(s scene) { s.wire.Silence() },
			mend:  func(s scene) { s.wire.Restore() },
		},
		"the gateway is killed": {
			fault: func(s scene) { s.gateway.end(syscall.SIGKILL) },
			mend:  func(s scene) { s.gateway.start() },
		},
		"the gateway is terminated": {
			fault: func(s scene) { s.gateway.end(syscall.SIGTERM) },
			mend:  func(s scene) { s.gateway.start() },
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t, binary)
			s.startMotor(s.other)
			checkWrites := s.keepWriting()

			since := time.Now()
			c.fault(s)
			time.Sleep(relay.LeaseLength + time.Second)
			if c.control != nil {
				require.Zero(t, s.stoppedAt())
				since = time.Now()
				c.control(s)
			}
			s.requireStop(since)
			stopped := s.stoppedAt()

			if c.mend != nil {
				c.mend(s)
			}
			s.awaitService(s.other)
			require.Positive(t, checkWrites(), "no caller noticed the fault")
			require.Equal(t, stopped, s.stoppedAt(), "the motor ran again by itself")
			requireOK(t, send(s.other.address, s.owner, "POST /api/arm", nil))
			s.startMotor(s.other)
		})
	}
}

func TestWithoutTheDatabaseStopWorksAndNothingIsGranted(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.Gattkeeper(t))
	requireOK(t, s.grant(s.other, boardID, "read"))
	// A token that this instance has never seen cannot be told from a forged one.
	stranger := s.token(labTenant, "owner").Token
	s.startMotor(s.other)

	s.postgresWire.Silence()
	since := time.Now()
	requireOK(t, send(s.other.address, s.owner, "POST /api/stop", nil))
	s.requireStop(since)
	requireOK(t, s.other.tool(s.agent, "stop_device", nil))
	for _, at := range []*instance{s.owning, s.other} {
		require.Equal(t, http.StatusServiceUnavailable, s.grant(at, boardID, "write").status)
		require.Equal(t, http.StatusServiceUnavailable, send(at.address, s.owner, "POST /api/arm", nil).status)
		require.Equal(t, http.StatusServiceUnavailable, send(at.address, stranger, "GET /api/devices/ble", nil).status)
		require.Contains(t, at.tool(s.agent, "set_strength", vibrateFor60).text, "database")
		require.JSONEq(
			t,
			`{"ready": true, "database": false, "redis": true}`,
			send(at.operator, "", "GET /ready", nil).text,
		)
	}

	s.postgresWire.Restore()
	s.awaitService(s.other)
	eventually(t, "the latch is in the database", func() bool {
		latched, _, _ := s.store.StopsOf(labTenant).Latch(t.Context())
		return latched
	})
	s.owning.end(syscall.SIGKILL)
	s.awaitService(s.other)
	require.Equal(t, "guard_denied", s.other.tool(s.agent, "set_strength", vibrateFor60).at("reason"))
	require.Equal(t, "read", s.other.tool(s.agent, "list_bluetooth_devices", nil).at("devices", 1, "access"))
	require.NotZero(t, s.stoppedAt())
}

func TestAnInstanceWithoutRedisStartsNothingAndItsStopStillLatches(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.Gattkeeper(t))
	s.redis.Stop()
	eventually(t, "the owning instance has noticed", func() bool { return s.owning.metric("gattkeeper_redis_up") == 0 })
	require.Contains(t, s.owning.tool(s.agent, "set_strength", vibrateFor60).text, "lost contact")
	require.Contains(t, s.other.tool(s.agent, "set_strength", vibrateFor60).text, "nothing was done")
	for _, w := range s.received(motorID) {
		require.Contains(t, stopFrames, w.Hex)
	}
	require.Contains(t, send(s.other.address, s.owner, "POST /api/stop", nil).text, "stop unconfirmed")
	require.Equal(t, true, send(s.owning.address, s.owner, "GET /api/status", nil).at("owner_stopped"))
}
