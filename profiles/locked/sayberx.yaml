id: sayberx
name: SayberX
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sayberx, at 8ecb259)

match:
  - name: SayberX
  - {name: X-Ring *, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff6}
