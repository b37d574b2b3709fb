id: fox
name: Fox
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol fox, at 8ecb259)
notes: Its control service is also a firmware-update service, so a raw write needs that unlock too.

match:
  - name: [FOX M70 Pro, FoxM70Pro, FOX M70-2]
  - {name: FOX, endpoint: control}
endpoints:
  control: {service: ae00, characteristic: ae01}
