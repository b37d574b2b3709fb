id: ankni
name: Roselex
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol ankni, at 8ecb259)

match:
  - {name: DSJM, endpoint: control}
endpoints:
  control:
    - {service: fe00, characteristic: fe01}
    - {service: fffe, characteristic: fe02}
