id: tryfun
name: TryFun Yuan Series and Surge Pro
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol tryfun, at 8ecb259)
  - https://github.com/buttplugio/docs.buttplug.io (stpihkal/protocols/tryfun)
notes: >-
  The Yuan's heater is not driven, because its source gives two different values for off. The stop ends with the one in
  that source's example, which buttplug does not send.

match: {name: [TRYFUN-ONE, TF-SPRAY]}
endpoints:
  control:
    - {service: ff10, characteristic: fff1, response: true}
    - {service: ffac, characteristic: ffb5, response: true}

variants:
  - models: TryFun Yuan Series
    name: TRYFUN-ONE
    outputs:
      - {name: oscillate, class: body, steps: 9, send: "AA 02 07 {oscillate} negated_sum[2:]"}
      - {name: rotate, class: body, steps: 9, send: "AA 02 08 {rotate} negated_sum[2:]"}
    stop: [AA 02 07 00 F9, AA 02 08 00 F8, AA 02 06 00 FA]
  - models: TryFun Surge Pro
    name: TF-SPRAY
    outputs:
      name: vibrate
      class: body
      steps: 4
      send: 00 02 00 05 02 {vibrate} 01 00 negated_sum[4:]
      off: &off 00 02 00 05 01 02 01 01 FC
    stop: *off

tests:
  - device: {name: TRYFUN-ONE}
    expect:
      - {percent: 12, secondary: 56, sends: [AA 02 07 01 F8, AA 02 08 05 F3]}
      - {percent: 100, secondary: 100, sends: [AA 02 07 09 F0, AA 02 08 09 EF]}
  - device: {name: TF-SPRAY}
    expect:
      - {percent: 50, sends: 00 02 00 05 02 02 01 00 FB}
      - {percent: 100, sends: 00 02 00 05 02 04 01 00 F9}
      - {percent: 0, sends: 00 02 00 05 01 02 01 01 FC}
