id: xibao
name: Xibao
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol xibao, at 8ecb259)

match:
  - {name: CCYB_*, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff2}
