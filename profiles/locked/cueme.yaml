id: cueme
name: Cueme
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol cueme, at 8ecb259)

match:
  - {name: FUNCODE_*, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
