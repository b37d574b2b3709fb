id: kiiroo-spot
name: Kiiroo Spot
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-spot, at 8ecb259)

match:
  - {name: SPOT W1, endpoint: control}
endpoints:
  control: {service: "1400", characteristic: "1401"}
