id: fleshy-thrust
name: Fleshy Thrust Sync
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol fleshy-thrust, at 8ecb259)
notes: It takes a position, which no cap on a level can bound.

match:
  - {name: BT05, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
