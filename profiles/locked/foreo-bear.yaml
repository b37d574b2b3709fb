id: foreo-bear
name: Foreo BEAR and LUNA plus
lock_only: hazard
confidence: medium
sources: https://github.com/buttplugio/buttplug (protocol foreo, at 8ecb259)
notes: The source's history says that some Foreo models have an electrical output, and does not say which.
left_out:
  - models: [Foreo BEAR, Foreo BEAR mini, Foreo BEAR 2, Foreo BEAR 2 go, Foreo BEAR 2 eyes, Foreo BEAR 2 body]
    name: &bear [BEAR, BEAR_MINI, BEAR MINI, BEAR2, BEAR 2, BEAR2go, BEAR2body, BEAR2eyes]
    why: It has an electrical output, and no frame is known to keep that off or to end it.
  - models: [Foreo LUNA 3 plus, Foreo LUNA 4 plus]
    name: &plus [LUNA3PLUS, LUNA3 PLUS, LUNA 3 PLUS, LUNA4PLUS, LUNA4 PLUS, LUNA 4 plus]
    why: It may have an electrical output and a heater, and no frame is known to keep those off or to end them.

match:
  - {name: *bear, endpoint: control}
  - {name: *plus, endpoint: control}
endpoints:
  control: {service: fff0, characteristic: fff1}
