id: luvmazer
name: Luvmazer
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol luvmazer, at 8ecb259)

match:
  - name: [TKLM-W001-BT, TKLM-W003-BT-RX, TKLM-C003-BT, TKLM-C004-BT, TKLM-C005-BT]
endpoints:
  control: {service: ffa0, characteristic: ffa1}
