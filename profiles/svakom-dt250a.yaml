id: svakom-dt250a
name: Coleur Dor DT250A
models: Coleur Dor DT250A
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-dt250a, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/22
  - https://github.com/buttplugio/buttplug/blob/ad674a9d/buttplug/src/server/device/protocol/svakom_dt250a.rs (frames that follow too closely)
notes:
  - >-
    The device is reported to drop a frame that another follows at once, and a stop has no pauses. So only one output is
    driven, and its off frame comes last. The inner motor, the suction and the heaters are only sent their off frames.
  - The codes 1 to 3 are reported to be speeds. Higher ones are patterns, and are not sent.

match: {name: DT250A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 3
    send: 55 03 00 00 {vibrate} {vibrate > 0}
    note: The outer motor.
stop:
  - 55 0C 00 00 00 00 # both heaters
  - 55 09 00 00 00 00 # suction
  - 55 08 00 00 00 00 # the inner motor
  - 55 03 00 00 00 00

tests:
  - device: {name: DT250A}
    expect:
      - {percent: 34, sends: 55 03 00 00 01 01}
      - {percent: 100, sends: 55 03 00 00 03 01}
