id: hismith
name: Hismith and Wildolo
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol hismith, at 8ecb259)
notes: The model is read from the device. Later models use another frame, and have the profile hismith-mini.

match: {name: [HISMITH, Wildolo]}
endpoints:
  control: {service: ffe5, characteristic: ffe9}
  model: {service: ff90, characteristic: ff96}
product: {from: model, type: u16be}
stop: &stop AA 04 00 04

variants:
  - models: [Hismith machine (1001), Hismith Pro Traveler, Hismith Capsule]
    when: product_id in [0x1001, 0x1002, 0x1003]
    outputs: &oscillate {name: oscillate, class: body, steps: 100, send: "AA 04 {oscillate} sum[1:]"}
  - models: [Hismith G011, Hismith Thrusting Cup]
    when: product_id in [0x1006, 0x2001]
    outputs:
      - *oscillate
      - {name: vibrate, class: body, steps: 1, send: AA 06 01 07, off: AA 06 F0 F6, note: Only on or off.}
    stop: [*stop, AA 06 F0 F6]
  - models: Wildolo
    when: product_id == 0x3001
    outputs: {name: vibrate, class: body, steps: 100, send: "AA 04 {vibrate} sum[1:]"}

tests:
  - {device: {name: HISMITH, values: {model: 10 01}}, expect: {percent: 20, sends: AA041418}}
  - {device: {name: HISMITH, values: {model: 20 01}}, expect: {percent: 50, secondary: 100, sends: [AA043236, AA060107]}}
  # The source also lists the name with a control character before it.
  - {device: {name: "\aHISMITH", values: {model: 10 01}}, expect: {percent: 20, sends: AA041418}}
  - {device: {name: Wildolo, values: {model: 30 01}}, expect: {percent: 100, sends: AA046468}}
