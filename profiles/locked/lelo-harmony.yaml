id: lelo-harmony
name: Lelo (Harmony protocol)
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol lelo-harmony, at 8ecb259)

match:
  - name: [IdaWave, Ida Wave, TianiHarmony, Tiani Harmony]
  - {name: [TOR3, Hugo2, DoubleSonic, GIGI3, LIV3], endpoint: control}
endpoints:
  control:
    - {service: fff0, characteristic: fff1}
    - {service: fff0, characteristic: fff2}
    - {service: fff0, characteristic: 0a11}
