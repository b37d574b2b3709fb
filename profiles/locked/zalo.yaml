id: zalo
name: Zalo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol zalo, at 8ecb259)

match:
  - name: [ZALO-Queen, ZALO-King, ZALO-Jeanne]
endpoints:
  control: {service: fff0, characteristic: fff1}
