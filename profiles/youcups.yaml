id: youcups
name: Youcups Warrior II
models: Youcups Warrior II
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol youcups, at 8ecb259)

match: {name: Youcups}
endpoints:
  control: {service: fee9, characteristic: d44bc439-abfd-45a2-b575-925416129600}

outputs:
  - name: vibrate
    class: body
    steps: 8
    send: {text: "$SYS,{vibrate}?"}
stop: {text: "$SYS,0?"}

tests:
  - device: {name: Youcups}
    expect:
      - {percent: 50, sends: {text: "$SYS,4?"}}
      - {percent: 100, sends: {text: "$SYS,8?"}}
