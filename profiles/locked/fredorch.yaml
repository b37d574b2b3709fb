id: fredorch
name: Fredorch
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol fredorch, at 8ecb259)
left_out:
  - models: Fredorch
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: YXlinksSPP, endpoint: control}
endpoints:
  control: {service: ffb0, characteristic: ffb1}
