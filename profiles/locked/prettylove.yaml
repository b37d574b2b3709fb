id: prettylove
name: Pretty Love
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol prettylove, at 8ecb259)
notes: Its levels are reported to be patterns, and codes 6E to 71 on the same characteristic to be electrical.

match:
  - name: [Aogu BLE *, "AB Shutter3 ?Aogu BLE Device?"]
endpoints:
  control: {service: ffe5, characteristic: ffe9}
