id: nexus-revo
name: Nexus Revo Stealth
models: Nexus Revo Stealth
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol nexus-revo, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/nexus)
notes:
  - >-
    The sources disagree on which direction is clockwise, and on the fifth byte of the vibration frame. The profile
    follows buttplug's code.
  - The stop ends with the documented frame that stops everything, which buttplug does not send.

match: {name: XW-LW3, endpoint: control}
endpoints:
  control: {service: c570, characteristic: c571, response: true}

outputs:
  - {name: vibrate, class: body, steps: 10, send: "AA 01 01 00 01 {vibrate}"}
  - name: rotate
    class: body
    steps: 2
    reversible: true
    send: "AA 01 02 00 {rotate_reversed == 1 ? rotate : rotate + 2} 00"
    off: AA 01 02 00 00 00
stop: [AA 01 01 00 01 00, AA 01 02 00 00 00, AA 00*5]

tests:
  - device: {name: XW-LW3}
    expect:
      - {percent: 50, sends: AA 01 01 00 01 05}
      - {output: rotate, percent: 50, sends: AA 01 02 00 03 00}
      - {output: rotate, percent: 100, reverse: true, sends: AA 01 02 00 02 00}
      - {output: rotate, percent: 0, sends: AA 01 02 00 00 00}
