id: sensee
name: Sensee (first protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sensee, at 8ecb259)

match:
  - name: CTY222S4
endpoints:
  control: {service: fff0, characteristic: fff5}
