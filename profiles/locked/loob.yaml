id: loob
name: Joyroid Loob
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol loob, at 8ecb259)
left_out:
  - models: Joyroid Loob
    why: It takes a position, which no cap on a level can bound.

match:
  - {name: LOOB, endpoint: control}
endpoints:
  control: {service: b75c49d2-04a3-4071-a0b5-35853eb08307, characteristic: ba5c49d2-04a3-4071-a0b5-35853eb08307}
