id: svakom-avaneo
name: SVAKOM Ava Neo
models: SVAKOM Ava Neo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-avaneo, at 8ecb259)
  - https://github.com/buttplugio/buttplug/commit/690dfeb6 (frames that follow too closely)
notes:
  - >-
    The device is reported to drop a frame that another follows at once. So only the vibration is driven, and the stop
    is sent a second time with pauses.
  - The oscillator is only sent its off frame.

match: {name: Ava Neo, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 55 03 00 00 {vibrate > 0} {vibrate}
stop: [&second 55 08 00 00 00 FF, &first 55 03 00 00 00 00, {hex: *second, pause: 250ms}, {hex: *first, pause: 250ms}]

tests:
  - device: {name: Ava Neo}
    expect:
      - {percent: 50, sends: 55 03 00 00 01 05}
      - {percent: 0, sends: 55 03 00 00 00 00}
