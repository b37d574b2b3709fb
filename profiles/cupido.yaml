id: cupido
name: Cupido
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol cupido, at 8ecb259)
models: Cupido

match: {name: MY2607-BLE-V1.0, endpoint: control}
endpoints:
  control: {service: f0b0, characteristic: f0b1}

outputs:
  - {name: vibrate, class: body, steps: 255, send: "B0 03 00 00 00 {vibrate} AA"}
stop: B0 03 00 00 00 00 AA

tests:
  - {device: {name: MY2607-BLE-V1.0}, expect: {percent: 75.3, sends: B0 03 00 00 00 C0 AA}}
