id: cachito
name: Cachito
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol cachito, at 8ecb259)

match:
  - name: CCTXueGao
  - {name: CCTSK, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff2}
