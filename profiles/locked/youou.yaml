id: youou
name: Youou
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol youou, at 8ecb259)

match:
  - {name: VX001_*, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff6}
