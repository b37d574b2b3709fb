id: svakom-barney
name: Mutufun Barney
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-barney, at 8ecb259)

match:
  - {name: DJ333A, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
