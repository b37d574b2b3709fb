id: svakom-alex
name: SVAKOM Alex Neo
models: SVAKOM Alex Neo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-alex, at 8ecb259)
  - https://github.com/buttplugio/stpihkal/issues/105
notes:
  - The codes 1 to 3 are reported to be speeds. Higher ones are patterns, and are not sent.
  - It may move to its resting position as it stops.

match: {name: [Alex NEO, S63E Alex NEO]}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: oscillate
    class: body
    steps: 3
    send: 12 01 03 00 {oscillate} 00
    off: &off 12 01 03 00 FF 00
stop: *off

tests:
  - device: {name: Alex NEO}
    expect:
      - {percent: 67, sends: 12 01 03 00 02 00}
      - {percent: 100, sends: 12 01 03 00 03 00}
      - {percent: 0, sends: 12 01 03 00 FF 00}
