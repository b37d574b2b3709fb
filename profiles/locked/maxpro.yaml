id: maxpro
name: MaxPro 2
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol maxpro, at 8ecb259)

match:
  - {name: M2, endpoint: control}
endpoints:
  control: {service: 6e400001-b5a3-f393-e0a9-e50e24dcca9e, characteristic: 6e400002-b5a3-f393-e0a9-e50e24dcca9e}
