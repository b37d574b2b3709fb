id: zalo
name: Zalo
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol zalo, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/zalo)
notes:
  - A frame has no zero for one motor alone, so a motor that is not asked for is sent the lowest step.
  - buttplug's code gives the King 8 levels, and its documentation 4. The profile uses 4.

match: {name: [ZALO-Queen, ZALO-King, ZALO-Jeanne]}
endpoints:
  control: {service: fff0, characteristic: fff1, response: true}
stop: &off 02 01 01

variants:
  - models: Zalo Jeanne
    name: ZALO-Jeanne
    outputs: &vibrate {name: vibrate, class: body, steps: 8, send: "01 {vibrate} 01", off: *off}
  - models: Zalo Queen
    name: ZALO-Queen
    outputs:
      - <<: *vibrate
        send: 01 {max(oscillate, 1)} {max(vibrate, 1)}
        note: &both_run While either motor runs, the other may run at its lowest step.
      - &oscillate {name: oscillate, class: body, steps: 8, shares: vibrate, note: *both_run}
  - models: Zalo King
    name: ZALO-King
    outputs:
      - {<<: *vibrate, steps: 4, send: "01 {max(vibrate, 1)} {max(oscillate, 1)}", note: *both_run}
      - {<<: *oscillate, steps: 4}

tests:
  - device: {name: ZALO-Jeanne}
    expect:
      - {percent: 50, sends: 01 04 01}
      - {percent: 0, sends: 02 01 01}
  - device: {name: ZALO-Queen}
    expect:
      - {percent: 50, sends: 01 01 04}
      - {percent: 25, secondary: 100, sends: 01 08 02}
  - {device: {name: ZALO-King}, expect: {percent: 50, secondary: 100, sends: 01 02 04}}
