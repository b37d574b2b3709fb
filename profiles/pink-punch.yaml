id: pink-punch
name: Pink Punch
models: [Pink Punch Sunset Mushroom, Pink Punch Peachu, Pink Punch Dream Bunny, Pink Punch Peacaron]
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol pink_punch, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/pink-punch)

match: {name: [Pink_Punch, PinkPunch_Peachu, PinkPunch_DreamBunny, PinkPunch_Peacaron]}
endpoints:
  control: {service: ffe0, characteristic: ffe1, response: true}

outputs:
  - name: vibrate
    class: body
    steps: 100
    send: 09 {vibrate}
stop: 09 00

tests:
  - device: {name: Pink_Punch}
    expect:
      - {percent: 50, sends: 09 32}
      - {percent: 75, sends: 09 4B}
