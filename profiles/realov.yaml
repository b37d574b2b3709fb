id: realov
name: Realov
models: Realov
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol realov, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/realov)

match: {name: REALOV_VIBE}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 50
    send: C5 55 {vibrate} AA
stop: C5 55 00 AA

tests:
  - device: {name: REALOV_VIBE}
    expect:
      - {percent: 20, sends: C5 55 0A AA}
      - {percent: 100, sends: C5 55 32 AA}
