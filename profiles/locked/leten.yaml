id: leten
name: Leten
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol leten, at 8ecb259)

match:
  - name: [F520B-LT, F520A-LT]
  - {name: [T528-LT, F537-LT], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
