id: motorbunny
name: Motorbunny
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol motorbunny, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/motorbunny)
models: [Motorbunny Classic, Motorbunny Buck]

match: {name: [MB Controller, MB LINK 201], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff6}

# A running frame is a loop of seven pairs of bytes. All seven are the same here.
outputs:
  - name: vibrate
    class: body
    steps: 255
    send: FF {vibrate * 256 + 0x14 as u16be}*7 sum[1:] EC
    off: &vibrate_off F0 00 00 00 00 EC
  - name: rotate
    class: body
    steps: 255
    reversible: true
    send: AF {(0x2A - rotate_reversed) * 256 + rotate as u16be}*7 sum[1:] EC
    off: &rotate_off A0 00 00 00 00 EC
stop: [*vibrate_off, *rotate_off]

tests:
  - device: {name: MB Controller}
    expect:
      - {percent: 50.2, sends: FF 8014 8014 8014 8014 8014 8014 8014 0C EC}
      - {output: rotate, percent: 50.2, sends: AF 2A80 2A80 2A80 2A80 2A80 2A80 2A80 A6 EC}
      - {output: rotate, percent: 75.3, reverse: true, sends: AF 29C0 29C0 29C0 29C0 29C0 29C0 29C0 5F EC}
