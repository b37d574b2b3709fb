id: mannuo
name: ManNuo
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol mannuo, at 8ecb259)

match:
  - name: Sex toys
  - {name: [LXCDVP, MANO PRODUCT], endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
