id: svakom-alex-v2
name: SVAKOM Alex Neo 2
models: SVAKOM Alex Neo 2
confidence: low
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-alex-v2, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/105 (the earlier model)
notes:
  - >-
    The level goes in both the mode byte and the speed byte. The earlier model's modes 1 to 3 are speeds, but its frames
    differ, and no source describes this model's. So the output is a hazard.

match: {name: [Alex NEO 2, S63E Alex NEO 2]}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: oscillate
    class: hazard
    steps: 3
    send: 55 03 03 00 {oscillate} {oscillate + 5}
    note: Its three values may be patterns, and the first may be stronger than a third of its range.
stop: 55 03 03 00 00 05

tests:
  - device: {name: Alex NEO 2}
    expect:
      - {percent: 67, sends: 55 03 03 00 02 07}
      - {percent: 100, sends: 55 03 03 00 03 08}
      - {percent: 0, sends: 55 03 03 00 00 05}
