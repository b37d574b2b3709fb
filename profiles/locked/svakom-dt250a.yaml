id: svakom-dt250a
name: Coleur Dor DT250A
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-dt250a, at 8ecb259)

match:
  - {name: DT250A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
