id: itoys
name: iToys
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol itoys, at 8ecb259)

match:
  - name: [SML-2310-SZ-B, ASF-001-BT-R]
  - {name: "26-021-B", endpoint: control}
endpoints:
  control: {service: ffa0, characteristic: ffa1}
