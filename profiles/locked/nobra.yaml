id: nobra
name: Nobra
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol nobra, at 8ecb259)

match:
  - name: [NobraControl*, Nobra Control*]
endpoints:
  control: {service: abf0, characteristic: abf1}
