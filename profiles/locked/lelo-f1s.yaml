id: lelo-f1s
name: Lelo F1s
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lelo-f1s, at 8ecb259)

match:
  - {name: F1s, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
