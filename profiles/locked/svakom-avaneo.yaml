id: svakom-avaneo
name: SVAKOM Ava Neo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-avaneo, at 8ecb259)

match:
  - {name: Ava Neo, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
