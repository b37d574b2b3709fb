id: svakom-tarax
name: ToyCod Tara X
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-tarax, at 8ecb259)

match:
  - {name: SX218A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
