id: mymuselinkplus
name: MyMuse Link Plus
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol mymuselinkplus, at 8ecb259)

match:
  - {name: MM Massager, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
