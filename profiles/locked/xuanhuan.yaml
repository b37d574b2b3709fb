id: xuanhuan
name: Xuanhuan
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol xuanhuan, at 8ecb259)

match:
  - {name: QUXIN, endpoint: control}
endpoints:
  control: {service: fffe, characteristic: fe02}
