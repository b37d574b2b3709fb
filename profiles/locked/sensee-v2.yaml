id: sensee-v2
name: Sensee (second protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol sensee-v2, at 8ecb259)

match:
  - name: [
      CCPA10S2, CCPA18S5, Easylive NO8 Cup, CTY508S5, CTY916S4, PTYB22S2, CCP322S5, CTY823S5, "qingnan#16", CCPB22S5,
      CCP324S2,
    ]
endpoints:
  control: {service: fff0, characteristic: fff5}
