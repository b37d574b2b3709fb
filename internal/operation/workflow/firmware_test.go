package workflow_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/operation/admin"
)

const board = "devices: {id: " + tagID + `, name: Tag, firmware: {version: 1.0.0, restart: 2s},
  services: {uuid: 180a, characteristics: {uuid: 2a26, properties: [read]}}}`

func image(minor byte) string {
	return string(mcuboot.Sample(mcuboot.Version{Major: 1, Minor: minor}, 4096))
}

func installs(id, image string) string {
	return "{id: " + id + ", action: firmware, " + guards + ", image: " + image + "}"
}

func runsVersion(version string) string {
	return "{id: runs " + version + ", " + reads("2a26", "contains_utf8: "+version) + "}"
}

func TestAFirmwareStep(t *testing.T) {
	inLabWith(t, board, func(t *testing.T, l *lab) {
		run := l.runTool(map[string]string{
			"a.bin":          image(1),
			"b.bin":          image(2),
			"cut.bin":        image(1)[:2000],
			"../outside.bin": image(1),
			"both.yaml": file(
				look,
				installs("a", "a.bin"),
				runsVersion("1.1.0"),
				installs("b", "b.bin"),
				runsVersion("1.2.0"),
			),
			"trial.yaml":   file(look, installs("a", "a.bin, no_confirm: true"), runsVersion("1.1.0")),
			"cut.yaml":     file(look, installs("a", "cut.bin")),
			"absent.yaml":  file(look, installs("a", "absent.bin")),
			"outside.yaml": file(look, installs("a", "../outside.bin")),
		})
		for name, message := range map[string]string{"cut": "cut.bin", "absent": "absent.bin", "outside": "is outside"} {
			require.Regexp(t, "^"+name+".yaml, line 6: .*"+message, run(args{"workflow": name})["message"])
		}
		require.Zero(t, l.device.Activity(tagID).Connects)

		l.grant("write")
		require.Contains(t, run(args{"workflow": "both", "allow_write": true})["hint"], "--unlock firmware")
		_, err := l.hub.Grant(l.ctx, owner, admin.GrantRequest{Device: tagID, Unlock: []string{drive.FirmwareLock}})
		require.NoError(t, err)
		require.Contains(t, run(args{"workflow": "both"})["hint"], "set allow_write to true")
		require.Empty(t, l.device.Writes())

		body := run(args{"workflow": "both", "allow_write": true, "repeat": 2})
		require.Equal(t, true, body["ok"], body)
		require.Subset(t, body["steps"].([]any)[2], args{"id": "a", "round": 2.0, "status": "confirmed"})

		body = run(args{"workflow": "trial", "allow_write": true})
		require.Equal(t, []any{true, "on_test"}, []any{body["ok"], body["steps"].([]any)[1].(args)["status"]})
	})
}
