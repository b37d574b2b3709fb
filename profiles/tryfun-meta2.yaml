id: tryfun-meta2
name: TryFun Meta 2
models: TryFun Meta 2
confidence: medium
sources:
  - https://github.com/buttplugio/buttplug (protocol tryfun-meta2, at 8ecb259)
  - https://github.com/buttplugio/buttplug/commit/91c93f0a (the first version)
notes: >-
  The rotation is stopped with 00, as in buttplug's first version. Its later one sends FF, which may be the slowest
  speed.

match: {name: TF-META2}
endpoints:
  control: {service: ffac, characteristic: ffb7}

outputs:
  - {name: oscillate, class: body, steps: 100, send: "counter 02 00 05 21 05 0B {oscillate} negated_sum[4:]"}
  - {name: vibrate, class: body, steps: 100, send: "counter 02 00 05 21 05 08 {vibrate} negated_sum[4:]"}
  - name: rotate
    class: body
    steps: 100
    reversible: true
    send: "counter 02 00 05 21 05 0E {rotate_reversed == 1 ? rotate : 255 - rotate} negated_sum[4:]"
    off: &rotate_off counter 02 00 05 21 05 0E 00 negated_sum[4:]
stop:
  - counter 02 00 05 21 05 0B 00 negated_sum[4:]
  - counter 02 00 05 21 05 08 00 negated_sum[4:]
  - *rotate_off

tests:
  - device: {name: TF-META2}
    expect:
      - {percent: 100, sends: 00 02 00 05 21 05 0B 64 6B}
      - {output: vibrate, percent: 50, sends: 00 02 00 05 21 05 08 32 A0}
      - {output: rotate, percent: 100, sends: 00 02 00 05 21 05 0E 9B 31}
      - {output: rotate, percent: 50, reverse: true, sends: 00 02 00 05 21 05 0E 32 9A}
      - {output: rotate, percent: 0, sends: 00 02 00 05 21 05 0E 00 CC}
