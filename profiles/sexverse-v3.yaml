id: sexverse-v3
name: Sexverse (third protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol sexverse-v3, at 8ecb259)
  - https://github.com/buttplugio/buttplug/commit/c7a2d814 (the Zeus)
notes: >-
  buttplug lists the Zeus's oscillator, and no longer has code that drives it. Its frame is from the earlier version.

match:
  - name: TA-S001A
  - {name: [TAY001, TAY006, TAY009], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fe02, response: true}
keepalive: 100ms

outputs: &vibrate {name: vibrate, class: body, steps: 20, send: "A1 04 {vibrate} 01"}
stop: &stop A1 04 00 01

variants:
  - models: Sexverse Zeus
    name: TA-S001A
    outputs: [*vibrate, {name: oscillate, class: body, steps: 20, send: "A1 04 {oscillate} 02"}]
    stop: [*stop, A1 04 00 02]
  - models: [Sexverse Tay 1, Sexverse Tay 6, Sexverse Tay 9]

tests:
  - {device: {name: TAY001}, expect: {percent: 50, sends: A1 04 0A 01}}
  - {device: {name: TA-S001A}, expect: {percent: 20, secondary: 100, sends: [A1 04 04 01, A1 04 14 02]}}
