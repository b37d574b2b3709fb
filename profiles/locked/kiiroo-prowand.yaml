id: kiiroo-prowand
name: Kiiroo ProWand
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-prowand, at 8ecb259)

match:
  - {name: [ProWand, Luxus], endpoint: control}
endpoints:
  control: {service: "1400", characteristic: "1401"}
