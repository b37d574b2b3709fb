id: sexverse-v2
name: Sexverse (second protocol)
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol sexverse-v2, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io/issues/41 (a related model)
notes: On a related model, the start-up frame asks for the battery level.

match:
  - name: [LY272A01, NBQ-B619RX]
  - {name: [LB-W01, HH010], endpoint: control}
endpoints:
  control: {service: bae0, characteristic: bae1, response: true}
startup: AA 04

variants:
  - models: Libo Miao
    name: LB-W01
    outputs: &vibrate {name: vibrate, class: body, steps: 20, send: "AA 03 01 01 64 {vibrate}"}
    stop: &first_off AA 03 01 01 64 00
  - models: Sexverse Nolan
    name: LY272A01
    outputs: [*vibrate, {name: oscillate, class: body, steps: 20, send: "AA 03 01 02 64 {oscillate}"}]
    stop: &both_off [*first_off, &second_off AA 03 01 02 64 00]
  - models: Sexverse HH010
    name: HH010
    outputs:
      - &vibrate_second {<<: *vibrate, send: "AA 03 01 02 64 {vibrate}"}
      - &oscillate_first {name: oscillate, class: body, steps: 20, send: "AA 03 01 01 64 {oscillate}"}
    stop: *both_off
  - models: Duopeak Saphette
    name: NBQ-B619RX
    outputs:
      - {<<: *vibrate_second, note: The motor at the partner's end.}
      - {<<: *oscillate_first, note: The inner motor at the wearer's end.}
      - name: vibrate2
        class: body
        steps: 20
        send: AA 03 01 03 64 {vibrate2}
        note: The outer motors at the wearer's end.
    stop: [*first_off, *second_off, AA 03 01 03 64 00]

tests:
  - {device: {name: LB-W01}, expect: {percent: 50, sends: AA030101640A}}
  - {device: {name: LY272A01}, expect: {percent: 75, secondary: 50, sends: [AA030101640F, AA030102640A]}}
  - {device: {name: HH010}, expect: {percent: 75, secondary: 50, sends: [AA030102640F, AA030101640A]}}
  - device: {name: NBQ-B619RX}
    expect: {levels: {vibrate: 75, oscillate: 50, vibrate2: 100}, sends: [AA030102640F, AA030101640A, AA0301036414]}
