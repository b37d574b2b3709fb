id: svakom-barnard
name: Fantasy Cup Barnard
models: Fantasy Cup Barnard
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-barnard, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/22 (a related model)
  - https://github.com/buttplugio/buttplug/pull/908 (another related model)
notes:
  - >-
    The levels go in the mode byte, and no source describes this model's modes. With the same frames, the modes 1 to 3
    are speeds on the DT250A, and patterns on the Fatima Pro. So both outputs are hazards.

match: {name: DG239A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: hazard
    steps: 3
    send: 55 03 00 00 {vibrate} {vibrate > 0}
    note: &doubt Its three values may be patterns, which the cap would not bound.
  - name: oscillate
    class: hazard
    steps: 3
    send: 55 08 00 00 {oscillate} FF
    off: 55 08 00 00 00 00
    note: *doubt
stop: [55 03 00 00 00 00, 55 08 00 00 00 00]

tests:
  - device: {name: DG239A}
    expect:
      - {percent: 67, sends: 55 03 00 00 02 01}
      - {percent: 100, secondary: 67, sends: [55 03 00 00 03 01, 55 08 00 00 02 FF]}
