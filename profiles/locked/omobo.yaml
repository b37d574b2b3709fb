id: omobo
name: Omobo ViVegg
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol omobo, at 8ecb259)

match:
  - {name: S6, endpoint: control}
endpoints:
  control: {service: ffb0, characteristic: ffb2}
