id: mysteryvibe-v2
name: MysteryVibe (second protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol mysteryvibe-v2, at 8ecb259)

match:
  - name: ["6907 MV1", "6908 MV1", "6909 MV1", "6909 MV2", "6914 MV1", "6915 MV1"]
  - endpoint: control
endpoints:
  control:
    - {service: f0006900-110c-478b-b74b-6f403b364a9c, characteristic: f0006901-110c-478b-b74b-6f403b364a9c}
    - {service: f0006900-110c-478b-b74b-6f403b364a9c, characteristic: f0006903-110c-478b-b74b-6f403b364a9c}
