id: aneros
name: Aneros Vivi
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol aneros, at 8ecb259)

match:
  - {name: Massage Demo, endpoint: control}
endpoints:
  control: {service: ff00, characteristic: ff01}
