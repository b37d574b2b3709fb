id: svakom-barney
name: Mutufun Barney
models: Mutufun Barney
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-barney, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/6 (the motor byte, on a related model)
notes: >-
  The two motors have one level between them. If both are asked for, both run at the lower of the two levels, where
  buttplug uses the higher.

match: {name: DJ333A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
stop: &off 55 03 00 00 00 00 00

outputs:
  - name: vibrate
    class: body
    steps: 10
    # The third byte picks the motors: 1 or 2 for one of them, and 0 for both. A frame for one motor may leave the
    # other as it was, so the other is turned off first.
    send:
      - {when: vibrate == 0, hex: 55 03 01 00 00 00 00}
      - {when: vibrate2 == 0, hex: 55 03 02 00 00 00 00}
      - >-
        55 03 {vibrate2 == 0 ? 1 : (vibrate == 0 ? 2 : 0)} 00 03
        {min(vibrate, vibrate2) > 0 ? min(vibrate, vibrate2) : max(vibrate, vibrate2)} 00
    off: *off
  - name: vibrate2
    class: body
    steps: 10
    shares: vibrate
    note: While both motors run, both have the lower of their two levels.

tests:
  - device: {name: DJ333A}
    expect:
      - {percent: 50, sends: [55 03 02 00 00 00 00, 55 03 01 00 03 05 00]}
      - {output: vibrate2, percent: 100, sends: [55 03 01 00 00 00 00, 55 03 02 00 03 0A 00]}
      - {percent: 80, secondary: 80, sends: 55 03 00 00 03 08 00}
      - {percent: 20, secondary: 80, sends: 55 03 00 00 03 02 00}
