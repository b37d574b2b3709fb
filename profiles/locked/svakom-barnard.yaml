id: svakom-barnard
name: Fantasy Cup Barnard
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-barnard, at 8ecb259)

match:
  - {name: DG239A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
