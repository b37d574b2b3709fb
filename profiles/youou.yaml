id: youou
name: Youou
models: Youou Wand
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol youou, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/youou)
notes: buttplug offers 255 levels, though the codes above 247 are patterns. Those are not sent.

match: {name: VX001_*, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff6}

outputs:
  - name: vibrate
    class: body
    steps: 247
    send: AA 55 counter 02 03 01 {vibrate} {vibrate > 0} xor FF 00*7
stop: AA 55 counter 02 03 01 00 00 xor FF 00*7

tests:
  - device: {name: VX001_01}
    expect:
      - {percent: 50.3, sends: AA 55 00 02 03 01 7C 01 82 FF 00*7}
      - {percent: 100, sends: AA 55 00 02 03 01 F7 01 09 FF 00*7}
