id: kiiroo-v21-initialized
name: Kiiroo Keon, Onyx+ and related models
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol kiiroo-v21-initialized, at 8ecb259)
left_out:
  - models: [Kiiroo Onyx 2.1, Kiiroo Onyx+, Kiiroo Onyx+ Realm Edition, Kiiroo Keon]
    why: It takes a position, which no cap on a level can bound.

match:
  - name: We-Vibe Rocketman
  - {name: [Rey, Realm1.1, Onyx2.1, Onyx+, KEON, Keon R2], endpoint: control}
endpoints:
  control:
    - {service: "1900", characteristic: "1902"}
    - {service: "1900", characteristic: "1901"}
