package firmware_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
)

// slowBoard takes 244 bytes a second, so that an upload of slowImage lasts about 80 s.
var (
	slowBoard = strings.Replace(board(", buffer_size: 248, buffer_count: 2", ""), "30ms", "1s", 1)
	slowImage = image(1, 18_000)
)

func TestAChangeNeedsTheLevelTheConfirmationAndTheLock(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		refuses := func(by hub.Caller, req firmware.Request, message string) {
			t.Helper()
			_, update := run(
				l,
				by,
				firmware.Update,
				firmware.UpdateRequest{Request: req, Source: source(image(1, 100))},
			)
			_, upload := run(
				l,
				by,
				firmware.Upload,
				firmware.UploadRequest{Request: req, Source: source(image(1, 100))},
			)
			_, test := run(l, by, firmware.Test, firmware.TestRequest{Request: req})
			_, reset := run(l, by, firmware.Reset, req)
			_, confirm := run(l, by, firmware.Confirm, firmware.ConfirmRequest{Request: req})
			for _, err := range []error{update, upload, test, reset, confirm} {
				require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Message, message)
			}
			require.Empty(t, l.device.Writes())
		}
		refuses(owner, firmware.Request{Target: target, RestartTimeout: 1}, "was not allowed for this call")
		l.grant("write")
		refuses(owner, request, "is locked")
		refuses(agent, request, "is locked")
		l.grant("control", "firmware")
		refuses(agent, request, "write")
		l.grant("write", "firmware")
		_, err := l.shell.Stop(t.Context(), owner, hub.NoParameters{})
		require.NoError(t, err)
		refuses(owner, request, "pressed Stop")
	})
}

func TestListingNeedsNoLockButMoreThanTheLevelRead(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		l.grant("read")
		_, err := run(l, agent, firmware.List, target)
		bletest.RequireReason(t, err, ble.GuardDenied)
		require.Empty(t, l.device.Writes())

		l.grant("control")
		_, err = run(l, agent, firmware.List, target)
		require.NoError(t, err)
		require.Len(t, l.device.Writes(), 1)
		require.Len(t, l.received(smp.ReadState), 1)
	})
}

func TestAStopEndsAnUpdateAtAnyStage(t *testing.T) {
	stops := map[string]func(lab, *hubtest.Hub){
		"Stop": func(l lab, h *hubtest.Hub) { _, _ = h.Stop(l.t.Context(), owner, hub.NoParameters{}) },
		"stop_device": func(l lab, h *hubtest.Hub) {
			_, _ = h.StopDevice(l.t.Context(), agent, hub.StopDeviceRequest{Device: boardID, Timeout: 1})
		},
	}
	longRestart := strings.Replace(board("", ""), "restart: 3s", "restart: 15s", 1)
	for name, stop := range stops {
		for simulation, standing := range map[string]string{slowBoard: "not been touched", longRestart: "is not confirmed"} {
			for _, inOtherProcess := range []bool{false, true} {
				inLab(t, simulation, func(t *testing.T, l lab) {
					wait := l.inBackground(owner, slowImage, 10500*time.Millisecond)
					stoppedAt, writes := time.Now(), len(l.device.Writes())
					go stop(l, map[bool]*hubtest.Hub{false: l.Hub, true: l.shell}[inOtherProcess])
					require.ErrorContains(t, wait(), standing, name)
					require.Less(t, time.Since(stoppedAt), 2*time.Second, "%s, other process: %v", name, inOtherProcess)
					time.Sleep(time.Minute)
					require.Len(t, l.device.Writes(), writes)
				})
			}
		}
	}
}

func TestClosingTheLockOrWithdrawingAccessEndsAnUpload(t *testing.T) {
	for _, change := range []func(lab){
		func(l lab) { l.grant("write") },
		func(l lab) { l.grant("read", "firmware") },
		func(l lab) { l.grant("none") },
	} {
		inLab(t, slowBoard, func(t *testing.T, l lab) {
			wait := l.inBackground(agent, slowImage, 10500*time.Millisecond)
			change(l)
			writes := len(l.device.Writes())
			bletest.RequireReason(t, wait(), ble.GuardDenied)
			require.Len(t, l.device.Writes(), writes)
		})
	}
}

func TestAnUpdateHasTheDeviceToItself(t *testing.T) {
	inLab(t, slowBoard, func(t *testing.T, l lab) {
		read := diagnose.ReadRequest{Target: target, Characteristic: "2a26"}
		write := diagnose.WriteRequest{Target: target, Characteristic: "ffe1", Payload: diagnose.Payload{
			HexValue: new("01"), Response: true, Confirmation: request.Confirmation,
		}}
		wait := l.inBackground(owner, slowImage, 10*time.Second)
		for _, h := range []*hubtest.Hub{l.Hub, l.shell} {
			_, readErr := h.Read(t.Context(), owner, read)
			_, writeErr := h.Write(t.Context(), owner, write)
			_, pairErr := h.Pair(t.Context(), owner, diagnose.PairRequest{
				Target: target, Confirmation: request.Confirmation, PairTimeout: 5,
			})
			_, resetErr := firmware.Reset.Run(t.Context(), h.Hub, owner, request)
			for _, err := range []error{readErr, writeErr, pairErr, resetErr} {
				require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Message, "is being updated")
			}
		}
		require.NoError(t, wait())
		require.Equal(t, slowImage, l.uploaded())
		version, err := l.shell.Read(t.Context(), owner, read)
		require.NoError(t, err)
		require.Equal(t, "1.1.0", version.Data.UTF8)
	})
}

func TestADeviceThatMovesNeedsItsOwnLockAndNoOutputRunning(t *testing.T) {
	const vibrator = `devices: {id: "` + boardID + `", name: ST462A, firmware: {version: 1.0.0},
  services: {uuid: ffe0, characteristics: {uuid: ffe1, properties: [write, write-without-response]}}}`
	inLab(t, vibrator, func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 3000)))
		require.Equal(t, "raw", bletest.RequireReason(t, err, ble.GuardDenied).Details["lock"])
		require.Equal(t, untouched, l.slots(), "listing needs neither lock")

		l.grant("write", "firmware", "raw")
		driving := control.Driving{
			Controlled:      control.Controlled{Device: boardID, Timeout: 10},
			DurationSeconds: new(5.0),
		}
		_, err = l.shell.SetStrength(
			t.Context(),
			owner,
			control.StrengthRequest{Driving: driving, PrimaryPercent: new(20.0)},
		)
		require.NoError(t, err)
		_, err = run(l, owner, firmware.Update, updateTo(image(1, 3000)))
		require.Contains(t, bletest.RequireReason(t, err, ble.GuardDenied).Message, "an output is running")

		time.Sleep(time.Minute)
		must(l, firmware.Update, updateTo(image(1, 3000)))
		require.Equal(t, updated, l.slots())
	})
}

func TestAnAgentsUpdateIsAJob(t *testing.T) {
	inLab(t, slowBoard, func(t *testing.T, l lab) {
		began := time.Now()
		first, err := run(l, agent, firmware.Update, updateTo(slowImage))
		require.NoError(t, err)
		require.Equal(t, 45*time.Second, time.Since(began))
		require.Equal(t, firmware.Running, first.Status)
		require.Contains(t, first.Progress, "Uploading 1.1.0: ")

		_, err = run(
			l,
			hub.Caller{Credential: "another"},
			firmware.Job,
			firmware.JobRequest{Job: first.Job, Cancel: true},
		)
		bletest.RequireReason(t, err, ble.ConfigError)
		for range 2 {
			last, err := run(l, agent, firmware.Job, firmware.JobRequest{Job: first.Job, WaitSeconds: 100})
			require.NoError(t, err)
			require.Equal(t, firmware.Confirmed, last.Status)
		}
		require.Equal(t, updated, l.slots())
	})
}

func TestAJobEndsWhenItIsCancelledOrItsCredentialIsRevoked(t *testing.T) {
	for _, end := range []func(lab){
		func(l lab) { _, _ = run(l, agent, firmware.Job, firmware.JobRequest{Cancel: true}) },
		func(l lab) { l.EndCredential(agent.Credential) },
	} {
		inLab(t, slowBoard, func(t *testing.T, l lab) {
			_, err := run(l, agent, firmware.Update, updateTo(slowImage))
			require.NoError(t, err)
			end(l)
			synctest.Wait()
			writes := len(l.device.Writes())
			_, err = run(l, agent, firmware.Job, firmware.JobRequest{WaitSeconds: 100})
			require.Contains(t, bletest.RequireReason(t, err, ble.Cancelled).Message, "has not been touched")
			require.Len(t, l.device.Writes(), writes)
		})
	}
}

func TestACallThatIsCancelledLeavesNoJobRunning(t *testing.T) {
	inLab(t, slowBoard, func(t *testing.T, l lab) {
		ctx, cancel := context.WithTimeout(t.Context(), 10500*time.Millisecond)
		defer cancel()
		_, err := firmware.Update.Run(ctx, l.Hub.Hub, agent, updateTo(slowImage))
		bletest.RequireReason(t, err, ble.Cancelled)
		writes := len(l.device.Writes())
		time.Sleep(time.Minute)
		require.Len(t, l.device.Writes(), writes)
	})
}

func TestAWithdrawnGrantEndsTheWaitForARestart(t *testing.T) {
	inLab(t, strings.Replace(board("", ""), "restart: 3s", "restart: 15s", 1), func(t *testing.T, l lab) {
		wait := l.inBackground(agent, image(1, 100), 2*time.Second)
		l.grant("none")
		bletest.RequireReason(t, wait(), ble.GuardDenied)
		require.Equal(t, 1, l.device.Activity(boardID).Connects)
	})
}

func TestAnUpdateFollowsOneThatWasCancelledWithinARequest(t *testing.T) {
	inLab(t, board("", ", latency: 10ms"), func(t *testing.T, l lab) {
		ctx, cancel := context.WithTimeout(t.Context(), 505*time.Millisecond)
		defer cancel()
		_, err := firmware.Update.Run(ctx, l.Hub.Hub, owner, updateTo(slowImage))
		require.ErrorContains(t, err, "has not been touched")
		must(l, firmware.Update, updateTo(slowImage))
		require.Equal(t, updated, l.slots())
	})
}
