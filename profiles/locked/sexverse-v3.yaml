id: sexverse-v3
name: Sexverse (third protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v3, at 8ecb259)

match:
  - name: TA-S001A
  - {name: [TAY001, TAY006, TAY009], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fe02}
