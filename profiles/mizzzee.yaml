id: mizzzee
name: Mizz Zee (NFY008)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol mizzzee, at 8ecb259)
models: Mizz Zee Pill (NFY008)

match: {name: NFY008}
endpoints:
  control: {service: eea0, characteristic: eea1}

outputs:
  - name: vibrate
    class: body
    steps: 68
    send: 69 96 03 01 {vibrate > 0} {vibrate}
stop: 69 96 03 01 00 00

tests:
  - device: {name: NFY008}
    expect:
      - {percent: 20, sends: 69 96 03 01 01 0D}
      - {percent: 100, sends: 69 96 03 01 01 44}
