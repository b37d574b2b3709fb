id: fredorch-rotary
name: Fredorch rotary machine
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol fredorch-rotary, at 8ecb259)
left_out:
  - models: Fredorch rotary machine
    why: It takes only faster and slower, so no cap on a level can bound it.

match:
  - {name: M1_*, endpoint: control}
endpoints:
  control: {service: ae10, characteristic: ae01}
