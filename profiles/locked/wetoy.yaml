id: wetoy
name: WeToy MiNa
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol wetoy, at 8ecb259)

match:
  - {name: WeToy, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff3}
