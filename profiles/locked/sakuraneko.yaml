id: sakuraneko
name: Sakuraneko
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sakuraneko, at 8ecb259)

match:
  - name: [sakuraneko-01, sakuraneko-02, sakuraneko-03, sakuraneko-04]
endpoints:
  control: {service: ffe0, characteristic: ffe1}
