id: motorbunny
name: Motorbunny
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol motorbunny, at 8ecb259)

match:
  - {name: [MB Controller, MB LINK 201], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff6}
