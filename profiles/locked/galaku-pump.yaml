id: galaku-pump
name: Galaku V415
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol galaku-pump, at 8ecb259)

match:
  - {name: V415, endpoint: control}
endpoints:
  control: {service: "1000", characteristic: "1001"}
