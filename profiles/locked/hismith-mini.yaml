id: hismith-mini
name: Hismith S series, Sinloli and related models
lock_only: body
sources: https://github.com/buttplugio/buttplug (protocol hismith-mini, at 8ecb259)
notes: One model sprays, and has no frame that ends it.

match:
  - name: [
      Auxfun-Box, Sinloli-Sherry, Eropair *, HISMITH S1, HISMITH S2, HISMITH S3, Sinloli Cosima, Sinloli-Ethel,
      Sinloli Aston, Hismith Piupiu, PleasureDrive,
    ]
  - {name: Sinloli, endpoint: control}
endpoints:
  control: {service: ffe5, characteristic: ffe9}
