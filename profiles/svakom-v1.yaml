id: svakom-v1
name: SVAKOM (first protocol)
models: [SVAKOM Ella, SVAKOM Emma Neo, SVAKOM Phoenix Neo, SVAKOM (Aogu SUV)]
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol svakom-v1, at 8ecb259)

match: {name: [Aogu SUV, Aogu SCB, Emma NEO, Phoenix NEO]}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 19
    send: 55 04 03 00 {vibrate > 0} {vibrate}
stop: 55 04 03 00 00 00

tests:
  - device: {name: Aogu SCB}
    expect:
      - {percent: 20, sends: 55 04 03 00 01 03}
      - {percent: 100, sends: 55 04 03 00 01 13}
