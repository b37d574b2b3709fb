id: youcups
name: Youcups Warrior II
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol youcups, at 8ecb259)

match:
  - name: Youcups
endpoints:
  control: {service: fee9, characteristic: d44bc439-abfd-45a2-b575-925416129600}
