id: libo-karen
name: Libo Karen
lock_only: body
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol libo-karen, at 8ecb259)
left_out:
  - models: Libo Karen
    why: It is reported to have a pressure sensor and no motor, and no frame is known for it.

match:
  - name: SuoYinQiu
endpoints:
  control:
    - {service: "6000", characteristic: "6001"}
    - {service: "6000", characteristic: "6002"}
