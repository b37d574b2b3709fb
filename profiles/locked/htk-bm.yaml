id: htk-bm
name: HTK BM001
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol htk_bm, at 8ecb259)

match:
  - name: HTK-BLE-BM001
endpoints:
  control: {service: "1802", characteristic: 2a06}
