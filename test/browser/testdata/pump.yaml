# A made-up device whose frames need all that a bridge can fill in or wait for.
id: pump
name: Pump
match: {name: [Good Pump, Stuck Pump]}
endpoints:
  control: {service: abc0, characteristic: abc1}
  replies: {service: abc0, characteristic: abc2}
outputs:
  - name: pump
    class: body
    steps: 10
    send:
      hex: A5 01 {pump} counter as u16be crc16_modbus as u16le
      reply: &answer
        starts: 5A
        ends: 0A
        status: {at: 1, accepted: 0, refused: {1: the valve is jammed}}
stop: {hex: A5 01 00 counter as u16be crc16_modbus as u16le, reply: *answer}
commands:
  - name: beep
    class: benign
    description: Beeps.
    send: {hex: A5 02 counter as u16be crc16_modbus as u16le, reply: *answer}
  - name: flash
    class: benign
    description: Flashes its light.
    send: {hex: A5 03 counter as u16be crc16_modbus as u16le, reply: *answer}
tests:
  - device: {name: Good Pump}
    expect:
      - {percent: 20, sends: a501020000c825}
