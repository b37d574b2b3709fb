id: svakom-avaneo
name: SVAKOM Ava Neo
models: SVAKOM Ava Neo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-avaneo, at 8ecb259)
  - https://github.com/buttplugio/buttplug/commit/690dfeb6 (frames that follow too closely)
notes:
  - >-
    The device is reported to drop a frame that another follows at once, and a stop has no pauses. So only the vibration
    is driven, and its off frame comes last.
  - The oscillator is only sent its off frame, which may be dropped. If something else started it, turn it off by hand.

match: {name: Ava Neo, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 55 03 00 00 {vibrate > 0} {vibrate}
stop: [55 08 00 00 00 FF, 55 03 00 00 00 00]

tests:
  - device: {name: Ava Neo}
    expect:
      - {percent: 50, sends: 55 03 00 00 01 05}
      - {percent: 0, sends: 55 03 00 00 00 00}
