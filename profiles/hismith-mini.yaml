id: hismith-mini
name: Hismith S series, Sinloli and related models
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol hismith-mini, at 8ecb259)
notes:
  - The model is read from the device. The source drives one that it does not know as a machine, and this profile leaves it locked.
  - Whether zero lets the air out of a model with a pump is not known.
  - The source also sets the Aston's direction after a stop. Here the stop sets only its speed.
left_out:
  - {models: Sinloli Piupiu, name: Hismith Piupiu, why: "It sprays, and no frame is known to end that."}

match:
  - name: [
      Auxfun-Box, Sinloli-Sherry, Eropair *, HISMITH S1, HISMITH S2, HISMITH S3, Sinloli Cosima, Sinloli-Ethel,
      Sinloli Aston, Hismith Piupiu, PleasureDrive,
    ]
  # The profile hismith drives the older models that have the last two names.
  - {name: [Sinloli, HISMITH, Wildolo], endpoint: control}
endpoints:
  control: {service: ffe5, characteristic: ffe9}
  model: {service: ff90, characteristic: ff96}
product: {from: model, type: u16be}
stop: [&first_off CC 03 00 03, CC 05 00 05]

variants:
  - models: [
      Auxfun Box, Hismith machine (1005 and 1102), Hismith Mini, Hismith Servo, Hismith Ukulele, Kiiroo PleasureDrive,
    ]
    when: product_id in [0x4001, 0x1005, 0x1102, 0x1004, 0x1101, 0x1402, 0x1501]
    outputs: &oscillate {name: oscillate, class: body, steps: 100, send: "CC 03 {oscillate} sum[1:]"}
    stop: *first_off
  - models: [Eropair Thrusting Vibrator, Sinloli Ethel]
    when: product_id in [0x3102, 0x2202]
    outputs:
      - *oscillate
      - &vibrate {name: vibrate, class: body, steps: 100, send: "CC 05 {vibrate} sum[1:]"}
  - models: [Sinloli Automatic Doll, Eropair Cup]
    when: product_id in [0x2201, 0x2101]
    outputs:
      - *vibrate
      - &air {name: air, class: body, steps: 100, send: "CC 03 {air} sum[1:]"}
  - models: Eropair Rabbit
    when: product_id == 0x3101
    outputs:
      - {<<: *vibrate, send: "CC 03 {vibrate} sum[1:]", note: The inner motor.}
      - {name: vibrate2, class: body, steps: 100, send: "CC 05 {vibrate2} sum[1:]", note: The outer motor.}
  - models: Sinloli Cosima
    when: product_id == 0x2204
    outputs: [*oscillate, {<<: *air, send: "CC 05 {air} sum[1:]"}]
  - models: Sinloli Aston
    when: product_id == 0x2205
    outputs:
      name: rotate
      class: body
      steps: 100
      reversible: true
      send: ["CC 03 {rotate} sum[1:]", "CC 01 {0xC0 + rotate_reversed} sum[1:]"]
      off: *first_off
    stop: *first_off

tests:
  - {device: {name: HISMITH, values: {model: 10 05}}, expect: {percent: 50, sends: CC033235}}
  - device: {name: Sinloli-Ethel, values: {model: 22 02}}
    expect: {percent: 20, secondary: 50, sends: [CC031417, CC053237]}
  - device: {name: Sinloli, values: {model: 22 01}}
    expect: {percent: 20, secondary: 50, sends: [CC051419, CC033235]}
  - device: {name: Eropair V1, values: {model: 31 01}}
    expect: {percent: 20, secondary: 50, sends: [CC031417, CC053237]}
  - {device: {name: Sinloli Cosima, values: {model: 22 04}}, expect: {output: air, percent: 100, sends: CC056469}}
  - device: {name: Sinloli Aston, values: {model: 22 05}}
    expect:
      - {percent: 50, sends: [CC033235, CC01C0C1]}
      - {percent: 100, reverse: true, sends: [CC036467, CC01C1C2]}
