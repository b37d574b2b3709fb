id: bananasome
name: Bananasome Rocket X7
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol bananasome, at 8ecb259)
notes: Its control service is also a firmware-update service, so a raw write needs that unlock too.

match:
  - name: 火箭X7
endpoints:
  control: {service: ae00, characteristic: ae01}
