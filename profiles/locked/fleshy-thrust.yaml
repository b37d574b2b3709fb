id: fleshy-thrust
name: Fleshy Thrust Sync
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol fleshy-thrust, at 8ecb259)
left_out:
  - models: Fleshy Thrust Sync
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: BT05, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
