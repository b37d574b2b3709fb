id: mizzzee-v2
name: Mizz Zee (XHT)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol mizzzee-v2, at 8ecb259)
models: Mizz Zee (XHT)

match: {name: XHT, endpoint: control}
endpoints:
  control: {service: eea0, characteristic: ee01}

outputs:
  - name: vibrate
    class: body
    steps: 68
    send: 69 96 04 02 {vibrate} 2C {vibrate}
stop: 69 96 04 02 00 2C 00

tests:
  - device: {name: XHT}
    expect:
      - {percent: 20, sends: 69 96 04 02 0D 2C 0D}
      - {percent: 100, sends: 69 96 04 02 44 2C 44}
