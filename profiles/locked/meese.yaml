id: meese
name: Meese
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol meese, at 8ecb259)

match:
  - name: [Meese-V389, Meese-cd]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
