id: svakom-v5
name: SVAKOM (fifth protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-v5, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/6 (the motor byte, on a related model)
notes: >-
  The two motors have one level between them. If both are asked for, both run at the lower of the two levels, where
  buttplug uses the higher.

match:
  - name: [Mora Neo, Trysta Neo, Mini Emma Neo]
  - {name: Chika, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
stop: &off 55 03 00 00 00 00

variants:
  - models: SVAKOM Mini Emma Neo
    name: Mini Emma Neo
    outputs: {name: vibrate, class: body, steps: 10, send: "55 03 01 00 01 {vibrate}", off: *off}
  - models: SVAKOM Chika
    name: Chika
    outputs:
      - &first
        name: vibrate
        class: body
        steps: 10
        # The third byte picks the motors: 1 or 2 for one of them, and 0 for both. A frame for one motor may leave the
        # other as it was, so the other is turned off first.
        send:
          - {when: vibrate == 0, hex: 55 03 01 00 00 00}
          - {when: vibrate2 == 0, hex: 55 03 02 00 00 00}
          - >-
            55 03 {vibrate2 == 0 ? 1 : (vibrate == 0 ? 2 : 0)} 00 01
            {min(vibrate, vibrate2) > 0 ? min(vibrate, vibrate2) : max(vibrate, vibrate2)}
        off: *off
      - &second
        name: vibrate2
        class: body
        steps: 10
        shares: vibrate
        note: While both motors run, both have the lower of their two levels.
  - models: [SVAKOM Mora Neo, SVAKOM Trysta Neo]
    name: [Mora Neo, Trysta Neo]
    outputs:
      - *first
      - *second
      - name: oscillate
        class: hazard
        modes: 3
        send: 55 09 00 00 {mode} 00
        off: &oscillate_off 55 09 00 00 00 00
        note: Three settings that may be speeds or patterns. The frame has no level, so no cap bounds them.
    stop: [*off, *oscillate_off]

tests:
  - {device: {name: Mini Emma Neo}, expect: {percent: 50, sends: 55 03 01 00 01 05}}
  - {device: {name: Chika}, expect: {percent: 20, secondary: 80, sends: 55 03 00 00 01 02}}
  - device: {name: Mora Neo}
    expect:
      - {percent: 50, sends: [55 03 02 00 00 00, 55 03 01 00 01 05]}
      - {percent: 80, secondary: 80, sends: 55 03 00 00 01 08}
      - {output: vibrate2, percent: 100, sends: [55 03 01 00 00 00, 55 03 02 00 01 0A]}
      - {output: oscillate, mode: 2, sends: 55 09 00 00 02 00}
