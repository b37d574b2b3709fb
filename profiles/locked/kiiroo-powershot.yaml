id: kiiroo-powershot
name: Kiiroo PowerShot
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-powershot, at 8ecb259)

match:
  - {name: PowerShot, endpoint: control}
endpoints:
  control: {service: "1400", characteristic: "1801"}
