id: svakom-jordan
name: SVAKOM Jordan
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol svakom-jordan, at 8ecb259)

match:
  - {name: Jordan, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
