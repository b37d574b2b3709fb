id: sexverse-v5
name: Sexverse (fifth protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sexverse-v5, at 8ecb259)

match:
  - name: CB-WXW03
  - {name: CBW02, endpoint: control}
endpoints:
  control: {service: ffcb, characteristic: cb02}
