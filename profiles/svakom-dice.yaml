id: svakom-dice
name: Zemalia Dice for Love
models: Zemalia Dice for Love
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol svakom-dice, at 8ecb259)

match: {name: ZhiAi, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 255
    send: 55 04 00 00 01 {vibrate} AA
stop: 55 04 00 00 01 00 AA

tests:
  - device: {name: ZhiAi}
    expect:
      - {percent: 20, sends: 55 04 00 00 01 33 AA}
      - {percent: 100, sends: 55 04 00 00 01 FF AA}
