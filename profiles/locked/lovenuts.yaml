id: lovenuts
name: Love Nut
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lovenuts, at 8ecb259)

match:
  - name: Love_Nuts
endpoints:
  control: {service: fff0, characteristic: fff1}
