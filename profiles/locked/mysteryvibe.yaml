id: mysteryvibe
name: MysteryVibe (first protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol mysteryvibe, at 8ecb259)

match:
  - name: [MV Crescendo, MV Tenuto]
  - {name: MV Poco, endpoint: control}
  - endpoint: control
endpoints:
  control:
    - {service: f0006900-110c-478b-b74b-6f403b364a9c, characteristic: f0006901-110c-478b-b74b-6f403b364a9c}
    - {service: f0006900-110c-478b-b74b-6f403b364a9c, characteristic: f0006903-110c-478b-b74b-6f403b364a9c}
