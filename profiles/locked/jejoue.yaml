id: jejoue
name: Je Joue
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol jejoue, at 8ecb259)

match:
  - {name: Je Joue, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
