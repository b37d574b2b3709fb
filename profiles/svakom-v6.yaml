id: svakom-v6
name: SVAKOM (sixth protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol svakom-v6, at 8ecb259)
  - https://github.com/FunnySaltyFish/aitoy_client (SvakomProtocols.kt)
  - https://github.com/buttplugio/docs.buttplug.io/issues/6 (the motor byte, on a related model)
notes:
  - >-
    The two motors have one level between them. If both are asked for, both run at the lower of the two levels, where
    buttplug uses the higher.
  - >-
    buttplug drives the Naughty Clock Sucker with command 03, and the other source with 09. The profile uses 03, and
    stops both.

match:
  - name: [Vick Neo 2, Iker Neo, VA617A-3, VA617A-4]
  - {name: [CocoPro, Echo 2], endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
stop: &off 55 03 00 00 00 00 00

variants:
  - models: [SVAKOM Coco Pro, SVAKOM Echo 2, BeYourLover Naughty Clock Vibrator]
    name: [CocoPro, Echo 2, VA617A-3]
    outputs: {name: vibrate, class: body, steps: 10, send: "55 03 00 00 {vibrate > 0} {vibrate} 00"}
  - models: BeYourLover Naughty Clock Sucker
    name: VA617A-4
    outputs: {name: suck, class: body, steps: 10, send: "55 03 00 00 {suck > 0} {suck} 00"}
    stop: [55 09 00 00 00 00 00, *off]
  - models: SVAKOM Vick Neo 2
    name: Vick Neo 2
    outputs:
      - &first
        name: vibrate
        class: body
        steps: 10
        # The third byte picks the motors: 1 or 2 for one of them, and 0 for both. A frame for one motor may leave the
        # other as it was, so the other is turned off first.
        send:
          - {when: vibrate == 0, hex: 55 03 01 00 00 00 00}
          - {when: vibrate2 == 0, hex: 55 03 02 00 00 00 00}
          - >-
            55 03 {vibrate2 == 0 ? 1 : (vibrate == 0 ? 2 : 0)} 00 01
            {min(vibrate, vibrate2) > 0 ? min(vibrate, vibrate2) : max(vibrate, vibrate2)} 00
        off: *off
      - &second
        name: vibrate2
        class: body
        steps: 10
        shares: vibrate
        note: While both motors run, both have the lower of their two levels.
  - models: SVAKOM Iker Neo
    name: Iker Neo
    outputs: [*first, *second, {name: pulse, class: body, steps: 5, send: "55 07 00 00 {pulse > 0} {pulse} 00"}]
    stop: [*off, 55 07 00 00 00 00 00]

tests:
  - {device: {name: CocoPro}, expect: {percent: 50, sends: 55 03 00 00 01 05 00}}
  - {device: {name: VA617A-4}, expect: {percent: 100, sends: 55 03 00 00 01 0A 00}}
  - device: {name: Vick Neo 2}
    expect:
      - {percent: 50, sends: [55 03 02 00 00 00 00, 55 03 01 00 01 05 00]}
      - {output: vibrate2, percent: 100, sends: [55 03 01 00 00 00 00, 55 03 02 00 01 0A 00]}
      - {percent: 20, secondary: 80, sends: 55 03 00 00 01 02 00}
  - device: {name: Iker Neo}
    expect: {levels: {vibrate: 80, vibrate2: 80, pulse: 60}, sends: [55 03 00 00 01 08 00, 55 07 00 00 01 03 00]}
