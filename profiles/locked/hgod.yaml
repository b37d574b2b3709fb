id: hgod
name: Hgod
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol hgod, at 8ecb259)

match:
  - {name: AMN NEO, endpoint: control}
endpoints:
  control: {service: ffe3, characteristic: ffe1}
