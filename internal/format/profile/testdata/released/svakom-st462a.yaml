id: svakom-st462a
name: SVAKOM ST462A (Bera)
confidence: medium
sources:
  - https://github.com/kumavulp/mcp-ble-bridge (README.md)
  - https://github.com/buttplugio/docs.buttplug.io/issues/55
  - https://github.com/FunnySaltyFish/aitoy_client (SvakomProtocols.kt)
  - https://github.com/daningzi50-hub/svakom-sl278h-ble (README.md, a related model)
notes:
  - One source gives levels 1-5 and two give 1-10. The profile uses 1-5, so 100% may be half of what the device can do.
  - The device is reported to end an output after about 2 s without traffic, and to change its address at each power-on.
  - Related firmware obeys only the first of two adjacent frames, so frames are 500 ms apart while two outputs run.
  - Service AE00 is the firmware update path. Writing there can brick the device.

match: {name: ST462A}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
forbidden: [{service: ae00}, {characteristic: ae01}]
keepalive: 1.5s
gap_between_outputs: 500ms

outputs:
  - name: vibrate
    class: body
    steps: 5
    modes: 10
    send: 55 03 00 00 {mode} {vibrate} 00
    off: 55 03 00 00 00 00 00
  - name: lick
    class: body
    steps: 5
    modes: 10
    send: 55 14 00 00 {mode} {lick} 00
    off: 55 14 00 00 00 00 00
  - name: suck
    class: body
    steps: 255
    send: 55 04 00 00 01 {suck} AA
    off: 55 04 00 00 00 00 AA
    note: Reported to move several motors, not only suction.
  - name: suck_steps
    class: hazard
    steps: 3
    send: 55 09 00 00 {suck_steps} 00 00
    note: The three suction settings. The frame has no level, and the strength of each setting is not known.
stop:
  - 55 14 00 00 00 00 00
  - 55 09 00 00 00 00 00
  - 55 03 00 00 00 00 00
  - 55 04 00 00 00 00 AA

tests:
  - device: {name: ST462A}
    expect:
      - {percent: 20, sends: 55030000010100}
      - {percent: 100, mode: 10, sends: 550300000A0500}
      - {percent: 0, mode: 4, sends: 55030000000000}
      - {percent: 40, secondary: 60, sends: [55030000010200, 55140000010300]}
      - {output: lick, percent: 59, mode: 3, sends: 55140000030200}
      - {output: suck, percent: 50, sends: 55040000017FAA}
      - {output: suck, percent: 0, sends: 550400000000AA}
      - {output: suck_steps, percent: 67, sends: 55090000020000}
