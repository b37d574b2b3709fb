id: libo-elle
name: Libo Elle
lock_only: hazard
sources: https://github.com/buttplugio/buttplug (protocol libo-elle, at 8ecb259)
notes: Characteristic 6001 is reported to be an electrical output.

match:
  - name: PiPiJing
  - {name: Shuidi, endpoint: control}
endpoints:
  control:
    - {service: "6000", characteristic: "6001"}
    - {service: "6000", characteristic: "6002"}
