id: cowgirl-cone
name: The Cowgirl Cone
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol cowgirl-cone, at 8ecb259)

match:
  - {name: CG-CONE, endpoint: control}
endpoints:
  control: {service: ffe0, characteristic: ffe1}
