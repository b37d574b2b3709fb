id: libo-shark
name: Libo Shark
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol libo-shark, at 8ecb259)

match:
  - {name: ShaYu, endpoint: control}
endpoints:
  control:
    - {service: "6000", characteristic: "6001"}
    - {service: "6000", characteristic: "6002"}
