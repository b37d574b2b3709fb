id: sexverse-lg389
name: Sexverse LG389
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sexverse-lg389, at 8ecb259)

match:
  - {name: LG389, endpoint: control}
endpoints:
  control: {service: bae0, characteristic: bae1}
