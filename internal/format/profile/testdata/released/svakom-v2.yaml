id: svakom-v2
name: SVAKOM (second protocol)
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol svakom-v2, at 8ecb259)

match: {name: ["116", "117", "118", Edeny, Viviana, Ella NEO, S38A, Vick NEO, STG05A, QH-SJ007A, Cici 2, Emma Neo 2]}
endpoints:
  control: {service: ffe0, characteristic: ffe1, response: true}

outputs:
  - name: vibrate
    class: body
    steps: 10
    send: 55 03 03 00 {vibrate > 0} {vibrate}
stop: 55 03 03 00 00 00

tests:
  - device: {name: Viviana}
    expect:
      - {percent: 20, sends: 55 03 03 00 01 02}
      - {percent: 100, sends: 55 03 03 00 01 0A}
