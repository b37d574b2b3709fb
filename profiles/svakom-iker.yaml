id: svakom-iker
name: SVAKOM Iker
models: SVAKOM Iker
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-iker, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/svakom)
notes: When both levels are zero, buttplug turns off only the pulses. Here the stop turns off both motors.

match:
  - {name: Iker, endpoint: control}
  - data: {company: 0x0027, prefix: 53 56 41 01 0B 12 01 33 44 55 CA 08}
endpoints:
  control: {service: ffe0, characteristic: ffe1}

outputs:
  - name: vibrate
    class: body
    steps: 10
    # A vibration level of zero also ends the pulses, so their frame always follows it.
    send: ["55 03 03 00 01 {vibrate}", "55 07 00 00 {pulse} 00"]
  - {name: pulse, class: body, steps: 5, shares: vibrate}
stop: [55 03 03 00 01 00, 55 07 00 00 00 00]

tests:
  - device: {name: Iker}
    expect:
      - {percent: 80, secondary: 60, sends: [55 03 03 00 01 08, 55 07 00 00 03 00]}
      - {output: pulse, percent: 60, sends: [55 03 03 00 01 00, 55 07 00 00 03 00]}
      - {percent: 0, sends: [55 03 03 00 01 00, 55 07 00 00 00 00]}
