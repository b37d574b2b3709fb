id: cupido
name: Cupido
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol cupido, at 8ecb259)

match:
  - {name: MY2607-BLE-V1.0, endpoint: control}
endpoints:
  control: {service: f0b0, characteristic: f0b1}
