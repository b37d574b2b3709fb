id: muse
name: Muse
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol muse, at 8ecb259)

match:
  - name: WB-ZDB-WST
  - {name: WB-TDD, endpoint: control}
endpoints:
  control: {service: aaa0, characteristic: aaa1}
