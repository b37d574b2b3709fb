id: fluffer
name: Fluffer
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol fluffer, at 8ecb259)

match:
  - endpoint: control
endpoints:
  control: {service: 53300031-0060-4bd4-bbe5-a6920e4c5663, characteristic: 53300032-0060-4bd4-bbe5-a6920e4c5663}
