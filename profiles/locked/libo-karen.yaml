id: libo-karen
name: Libo Karen
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol libo-karen, at 8ecb259)

match:
  - name: SuoYinQiu
endpoints:
  control:
    - {service: "6000", characteristic: "6001"}
    - {service: "6000", characteristic: "6002"}
