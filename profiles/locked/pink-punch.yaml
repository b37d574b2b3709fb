id: pink-punch
name: Pink Punch
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol pink_punch, at 8ecb259)

match:
  - name: [Pink_Punch, PinkPunch_Peachu, PinkPunch_DreamBunny, PinkPunch_Peacaron]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
