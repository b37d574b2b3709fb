id: monsterpub
name: Sistalk MonsterPub
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol monsterpub, at 8ecb259)

match:
  - name: [MonsterPub, MonsterHub, TracyDog]
endpoints:
  control:
    - {service: "6000", characteristic: "6001"}
    - {service: "6000", characteristic: "6002"}
    - {service: "6000", characteristic: "6003"}
