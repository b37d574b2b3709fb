id: svakom-iker
name: SVAKOM Iker
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-iker, at 8ecb259)

match:
  - {name: Iker, endpoint: control}
  - data: {company: 0x0027, prefix: 53 56 41 01 0B 12 01 33 44 55 CA 08}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
