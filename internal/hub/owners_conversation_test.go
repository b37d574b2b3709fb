package hub_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/operation/watch"
)

func ownersProfile(name, rest string) string {
	return "id: mine\nname: Mine\nmatch: {name: " + name + "}\n" + rest
}

const gizmo = "name: Gizmo-77\nservices: {uuid: abc0, characteristics: [{uuid: abc1, properties: [write, read], hex: '00'}]}"

func gizmoProfile(startup string) string {
	return ownersProfile("Gizmo-77", `endpoints: {control: {service: abc0, characteristic: abc1}}
`+startup+`
outputs: {name: level, class: body, steps: 100, send: "A0 {level}"}
stop: A0 00
tests: {device: {name: Gizmo-77}, expect: {percent: 20, sends: A0 14}}
`)
}

const knownMotor = "name: ST462A\nservices: {uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}, {uuid: ffe2, properties: [notify]}]}"

func TestAKeptValueDoesNotHideALoweredClass(t *testing.T) {
	for name, c := range map[string][2]string{
		"control": {"", "00"},
		"kept":    {`startup: {hex: "00", keep: z}`, "{z}"},
	} {
		t.Run(name, func(t *testing.T) {
			conversing(t, knownMotor, func(t *testing.T, b bench) {
				b.installProfile(ownersProfile("ST462A", `endpoints: {control: {service: ffe0, characteristic: ffe1}}
`+c[0]+`
outputs: {name: gentle, class: body, steps: 5, send: "55 09 00 00 {gentle > 0 ? 3 : 0} 00 `+c[1]+`"}
stop: 55 09 00 00 00 00 00
tests: {device: {name: ST462A}, expect: {percent: 100, sends: 55 09 00 00 03 00 00}}
`))
				b.grant(motorID, "control")
				_, err := b.trySet("", 20, 5)
				assert.ErrorContains(t, err, "lowers the class", "received %v", b.received(motorID))
			})
		})
	}
}

func TestAShippedProfileWithKeptValuesKeepsItsClass(t *testing.T) {
	const sensee = "name: CCPA10S2\nservices: {uuid: fff0, characteristics: {uuid: fff5, properties: [read, write], hex: '00'}}"
	conversing(t, sensee, func(t *testing.T, b bench) {
		b.installProfile(ownersProfile("CCPA10S2", `endpoints: {control: {service: fff0, characteristic: fff5}}
startup: 55 AA F0 02 00 0D 65 F1 02 000101 64 020101 00 00 00
outputs: {name: level, class: body, steps: 100, send: "A0 {level}"}
stop: A0 00
tests: {device: {name: CCPA10S2}, expect: {percent: 20, sends: A0 14}}
`))
		b.grant(motorID, "control")
		_, err := b.trySet("", 10, 5)
		assert.ErrorContains(t, err, "lowers the class", "received %v", b.received(motorID))
	})
}

func TestAQueryWithAKeptValueCannotRunAnOutput(t *testing.T) {
	conversing(t, knownMotor, func(t *testing.T, b bench) {
		b.installProfile(ownersProfile("ST462A", `endpoints:
  control: {service: ffe0, characteristic: ffe1}
  replies: {service: ffe0, characteristic: ffe2}
product:
  optional: true
  query: [{subscribe: replies}, {hex: "05", keep: x}, "55 03 00 00 01 {x} 00", {expect: {within: 100ms}}]
outputs: {name: vibrate, class: body, steps: 5, send: "55 03 00 00 01 {vibrate} 00", "off": 55 03 00 00 00 00 00}
stop: 55 03 00 00 00 00 00
tests: {device: {name: ST462A}, expect: {percent: 20, sends: 55 03 00 00 01 01 00}}
`))
		b.grant(motorID, "control")
		require.ErrorContains(t, b.tryConnect(motorID), "a query cannot keep a value")
		time.Sleep(time.Minute)
		assert.Empty(t, b.received(motorID))
	})
}

func TestQueriesObeyAShippedForbiddenList(t *testing.T) {
	const device = "name: ST462A\nservices: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}, {uuid: ffe2, properties: [notify]}]}, {uuid: ae00, characteristics: {uuid: ae01, properties: [write]}}]"
	conversing(t, device, func(t *testing.T, b bench) {
		b.installProfile(ownersProfile("ST462A", `endpoints:
  control: {service: ffe0, characteristic: ffe1}
  replies: {service: ffe0, characteristic: ffe2}
  update: {service: ae00, characteristic: ae01}
readings: {name: b, from: replies, query: {hex: DE AD, to: update}, fields: {name: battery, at: 0, type: u8}}
outputs: {name: vibrate, class: body, steps: 5, send: "55 03 00 00 01 {vibrate} 00", "off": 55 03 00 00 00 00 00}
stop: 55 03 00 00 00 00 00
tests: {device: {name: ST462A}, expect: {percent: 20, sends: 55 03 00 00 01 01 00}}
`))
		b.grant(motorID, "control")
		_, err := b.tryWatch(watch.Request{Device: motorID, Condition: named("battery")})
		assert.Empty(t, b.received(motorID), "%v", err)
	})
}

func TestAReadingsOnlyProfileCanQuery(t *testing.T) {
	conversing(
		t,
		"name: Gizmo-77\nservices: {uuid: abc0, characteristics: [{uuid: abc1, properties: [write], replies: {characteristic: abc2, hex: '55'}}, {uuid: abc2, properties: [notify]}]}",
		func(t *testing.T, b bench) {
			b.installProfile(ownersProfile("Gizmo-77", `endpoints:
  control: {service: abc0, characteristic: abc1}
  replies: {service: abc0, characteristic: abc2}
readings: {name: b, from: replies, query: "01", fields: {name: battery, at: 0, type: u8}}
`))
			b.grant(motorID, "control")
			_, err := b.tryWatch(watch.Request{Device: motorID, Condition: named("battery")})
			assert.NoError(t, err)
		},
	)
}

func TestACommandWithNoFramesIsNotASuccess(t *testing.T) {
	conversing(t, gizmo, func(t *testing.T, b bench) {
		b.installProfile(
			ownersProfile(
				"Gizmo-77",
				`endpoints: {control: {service: abc0, characteristic: abc1}, heater: {service: abc0, characteristic: abc9}}
commands: [{name: cool, class: benign, send: {when: has_heater, to: heater, hex: "00"}}, {name: beep, class: benign, send: "01"}]
`,
			),
		)
		b.grant(motorID, "control")
		result, err := b.RunCommand(
			t.Context(),
			agent,
			control.CommandRequest{Command: "cool", Controlled: drivingFor(motorID, 0).Controlled},
		)
		assert.Error(t, err, "%+v received %v", result, b.received(motorID))
	})
}
