id: tryfun-blackhole
name: TryFun Black Hole Plus and Rock
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol tryfun-blackhole, at 8ecb259)

match:
  - name: TF-BHPLUS
  - {name: TF-ROCK, endpoint: control}
endpoints:
  control: {service: ffac, characteristic: ffb7}

variants:
  - models: TryFun Black Hole Plus
    name: TF-BHPLUS
    outputs:
      - {name: oscillate, class: body, steps: 100, send: "counter 02 00 03 0C {oscillate} negated_sum[4:]"}
      - &vibrate {name: vibrate, class: body, steps: 100, send: "counter 02 00 03 09 {vibrate} negated_sum[4:]"}
    stop:
      - counter 02 00 03 0C 00 negated_sum[4:]
      - &vibrate_off counter 02 00 03 09 00 negated_sum[4:]
  - models: TryFun Rock
    name: TF-ROCK
    outputs: {<<: *vibrate, steps: 50}
    stop: *vibrate_off

tests:
  - device: {name: TF-BHPLUS}
    expect:
      - {percent: 100, sends: 00 02 00 03 0C 64 90}
      - {percent: 50, secondary: 50, sends: [00 02 00 03 0C 32 C2, 00 02 00 03 09 32 C5]}
  - {device: {name: TF-ROCK}, expect: {percent: 100, sends: 00 02 00 03 09 32 C5}}
