id: svakom-suitcase
name: SVAKOM Magic Suitcase
models: [SVAKOM Magic Suitcase, Coleur Dor VX236A]
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-suitcase, at 8ecb259)
  - https://github.com/buttplugio/buttplug/commit/a9922330 (frames that follow too closely)
  - https://github.com/FunnySaltyFish/aitoy_client (SvakomProtocols.kt)
notes:
  - >-
    buttplug makes 30 levels from three modes with ten speeds each. Nothing shows that those are in order of strength,
    so the profile uses the first ten.
  - >-
    The device is reported to drop a frame that another follows at once. So only the vibration is driven, and the stop
    is sent a second time with pauses.
  - The second output, which one source calls suction, is only sent its off frame.

match: {name: [VX357A-BLE-V1.0, VX236A-BLE-V1.0]}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 55 03 00 00 {vibrate > 0} {vibrate}
stop: [&second 55 09 00 00 00 00, &first 55 03 00 00 00 00, {hex: *second, pause: 250ms}, {hex: *first, pause: 250ms}]

tests:
  - device: {name: VX357A-BLE-V1.0}
    expect:
      - {percent: 50, sends: 55 03 00 00 01 05}
      - {percent: 100, sends: 55 03 00 00 01 0A}
