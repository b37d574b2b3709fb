id: kiiroo-v2-vibrator
name: Kiiroo (second protocol, vibration)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v2-vibrator, at 8ecb259)

match:
  - name: Virtual Blowbot
  - {name: [Pearl2, Fuse, Titan, Virtual Rabbit], endpoint: control}
  - endpoint: control
endpoints:
  control: {service: 88f82580-0000-01e6-aace-0002a5d5c51b, characteristic: 88f82581-0000-01e6-aace-0002a5d5c51b}
