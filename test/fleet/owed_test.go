//go:build linux

package fleet

import (
	"database/sql"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func (s scene) startMotorByRawWrite() {
	requireOK(
		s.t,
		send(
			s.other.address,
			s.owner,
			"PUT /api/devices/ble/"+motorID+s.tag+"/access",
			object{"access": "write", "unlock": []string{"raw"}},
		),
	)
	requireOK(
		s.t,
		s.other.tool(
			s.agent,
			"write_bluetooth_device",
			object{"device": motorID + s.tag, "characteristic": "ffe1", "value_hex": vibrate},
		),
	)
	require.Zero(s.t, s.stoppedAt())
}

func (p *process) runBeside(args ...string) (output string, err error) {
	command := exec.CommandContext(p.t.Context(), p.words[0], args...)
	command.Env, command.Dir = p.variables, p.home
	said, err := command.CombinedOutput()
	return string(said), err
}

func TestAStopOutlivesTheInstanceThatOwedIt(t *testing.T) {
	t.Parallel()
	binary := testenv.Gattkeeper(t)
	for name, run := range map[string]func(scene){
		"a gateway that has frozen is reported everywhere, until it is back": func(s scene) {
			s.startMotor(s.other)
			signal(s.gateway, syscall.SIGSTOP)
			s.owning.end(syscall.SIGKILL)
			eventually(s.t, "the stop is reported as owed", func() bool {
				return send(s.other.address, s.owner, "GET /api/status", nil).at("running", 0, "stop_unconfirmed") == true
			})
			require.Equal(s.t, false, send(s.other.address, s.owner, "POST /api/stop", nil).at("stopped", 0, "confirmed"))
			signal(s.gateway, syscall.SIGCONT)
			eventually(s.t, "it is settled", func() bool {
				owed, err := s.store.StopsOf(labTenant).OwedStops(s.t.Context())
				return err == nil && len(owed) == 0
			})
			require.NotZero(s.t, s.stoppedAt())
			s.gateway.end(syscall.SIGTERM)
			s.owning.start()
			s.owning.awaitReady()
			require.Empty(s.t, requireOK(s.t, send(s.owning.address, s.owner, "GET /api/status", nil)).at("running"))
		},
		"a new owning instance stops what a raw write started": func(s scene) {
			s.startMotorByRawWrite()
			s.owning.end(syscall.SIGKILL)
			s.awaitService(s.other)
			since := time.Now()
			requireOK(s.t, send(s.other.address, s.owner, "POST /api/stop", nil))
			s.requireStop(since)
		},
		"so does a Stop that comes through the database alone": func(s scene) {
			s.startMotorByRawWrite()
			s.redisWire.Silence()
			since := time.Now()
			send(s.other.address, s.owner, "POST /api/stop", nil)
			s.requireStop(since)
		},
		"so does a Stop on the gateway's machine": func(s scene) {
			s.startMotorByRawWrite()
			since := time.Now()
			output, err := s.gateway.runBeside("stop")
			require.NoError(s.t, err, output)
			s.requireStop(since)
		},
		"a Stop in an outage outlives the instance that took it": func(s scene) {
			s.postgres.Stop()
			stopped := requireOK(s.t, send(s.owning.address, s.owner, "POST /api/stop", nil))
			require.Equal(s.t, true, stopped.at("latch_pending"))
			output, err := s.other.runBeside("stop")
			require.Error(s.t, err)
			require.Contains(s.t, output, "stop unconfirmed")
			s.owning.end(syscall.SIGKILL)
			s.other.end(syscall.SIGKILL)
			s.postgres.Start()
			s.other.start()
			s.other.awaitReady()
			eventually(s.t, "the database has it", func() bool {
				latched, _, _ := s.store.StopsOf(labTenant).Latch(s.t.Context())
				return latched
			})
		},
		"an arm that was held up does not lift a later Stop": func(s scene) {
			requireOK(s.t, send(s.other.address, s.owner, "POST /api/stop", nil))
			s.awaitService(s.other)
			s.redisWire.Silence()
			armed := make(chan reply)
			go func() { armed <- send(s.other.address, s.owner, "POST /api/arm", nil) }()
			time.Sleep(400 * time.Millisecond)
			time.AfterFunc(400*time.Millisecond, s.redisWire.Restore)
			send(s.owning.address, s.owner, "POST /api/stop", nil)
			require.False(s.t, (<-armed).ok())
			require.Equal(s.t, true, send(s.owning.address, s.owner, "GET /api/status", nil).at("owner_stopped"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(newScene(t, binary))
		})
	}
}

func TestAStopThatIsLiftedWhileTheGatewayIsAwayIsStillSent(t *testing.T) {
	t.Parallel()
	s := newSceneOf(t, testenv.Gattkeeper(t), hub.DefaultTenant)
	s.startMotorByRawWrite()
	s.gateway.end(syscall.SIGTERM)
	eventually(t, "the server has noticed", func() bool {
		read := object{"device": boardID + s.tag, "characteristic": "2a19", "timeout": 1}
		return !s.owning.tool(s.agent, "ble_read", read).ok()
	})
	time.Sleep(time.Second)
	shell := s.process(s.shared)
	_, err := shell.runBeside("stop")
	require.Error(t, err)
	output, err := shell.runBeside("arm")
	require.NoError(t, err, output)
	require.Contains(t, output, "stop unconfirmed")
	require.Zero(t, s.stoppedAt())
	s.gateway.start()
	eventually(t, "the motor is stopped", func() bool { return !s.stoppedAt().IsZero() })
}

func TestTheOwnersWordFromAnotherMachineSettlesAStop(t *testing.T) {
	t.Parallel()
	s := newSceneOf(t, testenv.Gattkeeper(t), hub.DefaultTenant)
	s.startMotorByRawWrite()
	s.gateway.end(syscall.SIGTERM)
	require.Equal(t, false, send(s.owning.address, s.owner, "POST /api/stop", nil).at("stopped", 0, "confirmed"))
	output, err := s.process(s.shared).runBeside("arm", "--turned-off-by-hand")
	require.NoError(t, err, output)
	require.NotContains(t, output, "stop unconfirmed")
	require.Empty(t, requireOK(t, send(s.owning.address, s.owner, "GET /api/status", nil)).at("running"))
}

func TestStatusSaysWhenItCannotReadOtherMachinesRecords(t *testing.T) {
	t.Parallel()
	f := together(t, testenv.Gattkeeper(t), false)
	shell := f.process(f.shared)
	output, err := shell.runBeside("status")
	require.NoError(t, err, output)
	require.NotContains(t, output, "cannot say")

	db, err := sql.Open("pgx", f.postgres.URL)
	require.NoError(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "ALTER TABLE owed_stops RENAME TO out_of_reach")
	require.NoError(t, err)
	output, _ = shell.runBeside("status")
	require.Contains(t, output, "The database cannot say what another instance may have left running.")
}
