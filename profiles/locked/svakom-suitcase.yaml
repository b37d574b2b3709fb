id: svakom-suitcase
name: SVAKOM Magic Suitcase
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-suitcase, at 8ecb259)

match:
  - name: [VX357A-BLE-V1.0, VX236A-BLE-V1.0]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
