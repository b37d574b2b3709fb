id: luvmazer
name: Luvmazer
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol luvmazer, at 8ecb259)
notes: Whether zero releases the Interstellar's suction is not known.

match: {name: [TKLM-W001-BT, TKLM-W003-BT-RX, TKLM-C003-BT, TKLM-C004-BT, TKLM-C005-BT]}
endpoints:
  control: {service: ffa0, characteristic: ffa1}

variants:
  - models: Luvmazer Finger Magic
    name: TKLM-W001-BT
    outputs:
      - &vibrate {name: vibrate, class: body, steps: 255, send: "A0 01 00 00 64 {vibrate}"}
      - {name: rotate, class: body, steps: 255, send: "A0 0F 00 00 64 {rotate}"}
    stop: [&vibrate_off A0 01 00 00 64 00, A0 0F 00 00 64 00]
  - models: [Luvmazer Cat Paw, Luvmazer Dildo]
    name: [TKLM-W003-BT-RX, TKLM-C005-BT]
    outputs:
      - *vibrate
      - &oscillate {name: oscillate, class: body, steps: 255, send: "A0 06 01 00 64 {oscillate}"}
    stop: [*vibrate_off, &oscillate_off A0 06 01 00 64 00]
  - models: Luvmazer Ring
    name: TKLM-C003-BT
    outputs:
      - *vibrate
      - {name: vibrate2, class: body, steps: 255, send: "A0 01 00 01 64 {vibrate2}"}
    stop: [*vibrate_off, A0 01 00 01 64 00]
  - models: Luvmazer Interstellar
    name: TKLM-C004-BT
    outputs:
      - *vibrate
      - *oscillate
      - {name: suck, class: body, steps: 54, send: "A0 0D 00 00 {suck > 0 ? 0x14 : 0} {suck}"}
    stop: [*vibrate_off, *oscillate_off, A0 0D 00 00 00 00]

tests:
  - {device: {name: TKLM-W001-BT}, expect: {percent: 50.2, secondary: 20, sends: [A00100006480, A00F00006433]}}
  - {device: {name: TKLM-C005-BT}, expect: {percent: 50.2, secondary: 20, sends: [A00100006480, A00601006433]}}
  - {device: {name: TKLM-C003-BT}, expect: {percent: 50.2, secondary: 20, sends: [A00100006480, A00100016433]}}
  - {device: {name: TKLM-C004-BT}, expect: {output: suck, percent: 50, sends: A00D0000141B}}
