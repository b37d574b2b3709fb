id: realov
name: Realov
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol realov, at 8ecb259)

match:
  - name: REALOV_VIBE
endpoints:
  control: {service: ffe0, characteristic: ffe1}
