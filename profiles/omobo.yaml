id: omobo
name: Omobo ViVegg
models: Omobo ViVegg
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol omobo, at 8ecb259)

match: {name: S6, endpoint: control}
endpoints:
  control: {service: ffb0, characteristic: ffb2, response: true}

outputs:
  - name: vibrate
    class: body
    steps: 100
    send: A1 04 04 01 {vibrate} FF 55
stop: A1 04 04 01 00 FF 55

tests:
  - device: {name: S6}
    expect:
      - {percent: 50, sends: A1 04 04 01 32 FF 55}
      - {percent: 100, sends: A1 04 04 01 64 FF 55}
